"""Publishing records under ids that are already chosen, without ever contradicting what is published."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager

import orjson

from records import queries
from records.domain.content import Content
from records.domain.errors import NotAllowed
from records.domain.events import Published
from records.domain.fields import FIELDS, value_at, with_value
from records.domain.records import ERASED, Record
from records.infra import batching, scratch
from records.log import store
from records.log.prepared import PreparedEvents, preparing
from records.log.store import Cause, Writer
from records.models import Revision
from records.projections import lookups
from records.services.offered import Offered


def _reused(
    what: str, name: str, offered: Content, published: Content, owner: str | None = None
) -> NotAllowed:
    paths = (path for path, field in FIELDS.items() if owner in (None, field.owner))
    differing = [path for path in paths if value_at(offered, path) != value_at(published, path)]
    return NotAllowed(
        f"The {what} {name!r} is already in use, with other content in {', '.join(differing)}. "
        "Propose a correction, or use a new id.",
        code="id_reused",
    )


class _Published:
    """What the log already holds under the ids and source keys of a batch."""

    def __init__(self, batch: Sequence[Content], earlier: Iterable[Content] = ()) -> None:
        """`earlier` are about to be published, before this batch."""
        self.forms: dict[tuple[str, ...], list[Content]] = defaultdict(list)  # each content, oldest first
        taken = lookups.in_use("record_id", (content["id"] for content in batch))
        self.redacted: set[str] = set()
        if taken:
            named = Revision.objects.filter(record_id__in=taken)
            self.redacted.update(named.filter(status=ERASED).values_list("record_id", flat=True))
            for record in queries.records_in(named.order_by("since")):
                self.forms["record", record.id].append(record.content)
        new = [content for content in batch if ("record", content["id"]) not in self.forms]
        for record in self._sharing(new):
            self.note_shared(record.content)
        for content in earlier:
            self.forms["record", content["id"]].append(content)
            self.note_shared(content)

    def _sharing(self, batch: Sequence[Content]) -> Iterable[Record]:
        """One record's revisions stand for each source and profile: a change reaches all that share it."""
        profiles = {(content["source"]["key"], content["profile"]["id"]) for content in batch}
        if not (keys := lookups.in_use("source_key", {key for key, _ in profiles})):
            return []
        rows = Revision.objects.at().filter(source_key__in=keys)
        chosen: dict[object, str] = {}
        for key, profile_id, record_id in rows.order_by("since").values_list(
            "source_key", "profile_id", "record_id"
        ):
            chosen.setdefault((key, profile_id) if (key, profile_id) in profiles else key, record_id)
        if not chosen:
            return []
        return queries.records_in(Revision.objects.filter(record_id__in=chosen.values()).order_by("since"))

    def note_shared(self, content: Content) -> None:
        key = content["source"]["key"]
        self.forms["source", key].append(content)
        self.forms["profile", key, content["profile"]["id"]].append(content)

    def admit(self, content: Content) -> Content | None:
        """The content to publish, or None if it is published already, in any of its revisions."""
        if forms := self.forms.get(("record", content["id"])):
            if content in forms or content["id"] in self.redacted:
                return None
            raise _reused("id", content["id"], content, forms[-1])
        offered, key, profile_id = content, content["source"]["key"], content["profile"]["id"]
        for owner, name in (("source", (key,)), ("profile", (key, profile_id))):
            forms = self.forms[owner, *name]
            if not forms:
                forms.append(content)
            elif content.get(owner) != forms[-1].get(owner):
                if all(form.get(owner) != content.get(owner) for form in forms):
                    raise _reused(owner, name[-1], content, forms[-1], owner)
                # The file is older than a correction: the new row joins the corrected source or profile.
                content = with_value(content, owner, forms[-1].get(owner))
        self.forms["record", content["id"]] += offered, content
        return content


def unpublished(contents: Iterable[Content]) -> Iterator[list[Content]]:
    """What is not yet published, a batch at a time. Refuses an id or key that stands for other content."""
    for batch in batching.batches(contents, batching.READ_BATCH):
        if new := list(filter(None, map(_Published(batch).admit, batch))):
            yield new


def publish(
    log: Writer,
    contents: Iterable[Content],
    event: Callable[[Content], Published],
    cause: Callable[[], Cause],
) -> int:
    """Publish what is new, and say how many that was. `cause` is only asked for if anything is."""
    added = 0
    for batch in unpublished(contents):
        log.append_streams([(content["id"], 1, event(content)) for content in batch], cause())
        added += len(batch)
    return added


class PreparedRecords:
    """What `publish` would append, worked out without the lock."""

    def __init__(self, events: PreparedEvents, offered: Offered) -> None:
        self.events, self._offered, self._state = events, offered, store.state()

    def add(self, contents: Iterable[Content], event: Callable[[Content], Published]) -> None:
        for batch in batching.batches(contents, batching.READ_BATCH):
            earlier = (
                orjson.loads(self.events.body(span))["record"] for span in self._offered.sharing(batch)
            )
            if new := list(filter(None, map(_Published(batch, earlier).admit, batch))):
                spans = self.events.add([(content["id"], 1, event(content)) for content in new], {})
                self._offered.add(new, spans)
        self.events.finish()

    def is_current(self) -> bool:
        """Whether the log has had no redaction since, and nothing under these ids and source keys."""
        return store.state().cache_epoch == self._state.cache_epoch and not any(
            self._offered.has_any(*zip(*batch, strict=True)) for batch in revised_since(self._state.size)
        )


def revised_since(size: int) -> Iterator[list[tuple[str, str | None]]]:
    """Record ids with their source keys, a batch at a time."""
    return batching.batches(Revision.objects.filter(since__gte=size).values_list("record_id", "source_key"))


@contextmanager
def prepared(
    contents: Iterable[Content], event: Callable[[Content], Published], actor: str
) -> Iterator[PreparedRecords]:
    with preparing(actor) as events, closing(scratch.database()) as database:
        records = PreparedRecords(events, Offered(database))
        records.add(contents, event)
        yield records
