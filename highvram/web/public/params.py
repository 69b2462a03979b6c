"""What a reader asked for. All of it is in the address, so any view can be shared."""

from dataclasses import dataclass, replace
from urllib.parse import urlencode

from django.http import QueryDict

from records.domain.errors import Invalid, NotFound
from records.domain.values import whole_number
from records.models import Snapshot
from records.queries import Filters
from records.queries.as_of import size_as_of

_MAX_LENGTH = 500


@dataclass(frozen=True, kw_only=True)
class Params:
    q: str = ""
    hardware: str = ""
    accelerator_count: str = ""
    model: str = ""
    runtime: str = ""
    metric: str = ""
    label: str = ""
    tag: str = ""
    source: str = ""
    as_of: str = ""
    snapshot: str = ""
    after: str = ""

    @classmethod
    def read(cls, query: QueryDict, *names: str) -> "Params":
        """Only the parameters in `names`, if there are any."""
        given = {name: query.get(name, "").strip() for name in names or vars(cls())}
        if long := [name for name, text in given.items() if len(text) > _MAX_LENGTH]:
            raise Invalid(f"“{long[0]}” is longer than {_MAX_LENGTH} characters.")
        return cls(**given)

    def parameters(self) -> dict[str, str]:
        return {name: text for name, text in vars(self).items() if text}

    def but(self, **changes: str) -> "Params":
        """Any change starts again from the first page."""
        return replace(self, **{"after": "", **changes})

    def url(self, path: str = "/") -> str:
        return f"{path}?{query}" if (query := urlencode(self.parameters())) else path

    @property
    def moment(self) -> "Params":
        return Params(as_of=self.as_of, snapshot=self.snapshot)

    def filters(self) -> Filters:
        named = self.but(as_of="", snapshot="").parameters()
        return Filters(**named, size=self._log_size())

    def _log_size(self) -> int | None:
        if self.as_of and self.snapshot:
            raise Invalid("Choose a date or a snapshot, not both.")
        if self.as_of:
            return size_as_of(self.as_of)
        if not self.snapshot:
            return None
        sealed = Snapshot.objects.filter(status=Snapshot.Status.READY, number=whole_number(self.snapshot))
        if (size := sealed.values_list("log_size", flat=True).first()) is None:
            raise NotFound(f"Snapshot {self.snapshot} is not sealed, or was withdrawn.")
        return size
