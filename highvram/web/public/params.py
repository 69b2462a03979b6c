"""What a reader asked for. All of it is in the address, so any view can be shared."""

from urllib.parse import urlencode

from django.http import QueryDict

from records.domain.errors import Invalid, NotFound
from records.domain.values import whole_number
from records.models import Snapshot
from records.queries.as_of import size_as_of
from records.queries.filters import FILTER_NAMES, MAX_LENGTH, Filters

NAMES = (*FILTER_NAMES, "as_of", "snapshot", "after")


class Params:
    """Each of `NAMES` is an attribute, which is empty if it was not given."""

    def __init__(self, **given: str) -> None:
        if unknown := given.keys() - NAMES:
            raise TypeError(f"There is no parameter {min(unknown)}.")
        self._given = {name: given[name] for name in NAMES if given.get(name)}

    def __getattr__(self, name: str) -> str:
        if name not in NAMES:
            raise AttributeError(name)
        return self._given.get(name, "")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Params) and self._given == other._given

    def __hash__(self) -> int:
        return hash(tuple(self._given.items()))

    @classmethod
    def read(cls, query: QueryDict, *names: str) -> "Params":
        """Only the parameters in `names`, if there are any."""
        given = {name: query.get(name, "").strip() for name in names or NAMES}
        if long := [name for name, text in given.items() if len(text) > MAX_LENGTH]:
            raise Invalid(f"“{long[0]}” is longer than {MAX_LENGTH} characters.")
        return cls(**given)

    def parameters(self) -> dict[str, str]:
        return dict(self._given)

    def but(self, **changes: str) -> "Params":
        """Any change starts again from the first page."""
        return Params(**self._given | {"after": ""} | changes)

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
