"""File storage in an S3-compatible bucket."""

from botocore.config import Config
from storages.backends.s3 import S3Storage


class BucketStorage(S3Storage):  # type: ignore[misc]
    def get_default_settings(self) -> dict[str, object]:
        return {
            **super().get_default_settings(),
            "file_overwrite": True,
            "max_memory_size": 8 * 1024 * 1024,  # the default reads a file of any size into memory
            "client_config": Config(
                connect_timeout=5,
                read_timeout=30,
                retries={"total_max_attempts": 3, "mode": "standard"},
                # Many S3-compatible servers refuse the checksums that the client would add.
                request_checksum_calculation="when_required",
                response_checksum_validation="when_required",
            ),
        }
