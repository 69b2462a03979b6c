"""The default file storage. Settings name it by this path, so it stays here."""

from pathlib import Path
from typing import Any

from django.core.files.base import File
from django.core.files.storage import FileSystemStorage

from records.infra.files import whole_file


class FolderStorage(FileSystemStorage):
    """Django's folder storage, but saving replaces a file atomically, as an object store does."""

    def get_available_name(self, name: str, max_length: int | None = None) -> str:
        return name

    def _save(self, name: str, content: "File[Any]") -> str:
        path = Path(self.path(name))
        path.parent.mkdir(parents=True, exist_ok=True)
        with whole_file(path) as file:
            for chunk in content.chunks():
                file.write(chunk)
        return name
