"""Bringing a collection in, or up to date. It is read and compared first, and then filed in one transaction."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from django.utils import timezone

from records.domain.errors import Invalid, NotFound, Stale
from records.domain.values import shown
from records.infra import addresses, batching, scratch
from records.infra.db import sql
from records.infra.db.inserts import Rendered
from records.infra.progress import Progress, silent
from records.log import store
from reviews.domain import workflow
from reviews.domain.content import Notice, PassContent, StoredFinding
from reviews.domain.workflow import OPEN, Move
from reviews.intake import revisions
from reviews.intake.repositories import Remote
from reviews.models import Item, KnownCollection, Pass, PassChange
from reviews.queries import pass_effects, pass_planning, pass_summary
from reviews.queries.collection_files import Rules
from reviews.queries.pass_effects import PassChoices
from reviews.queries.pass_planning import Plan
from reviews.services import decision_rows, filed_figures, items, pass_copies, pass_decisions

OPERATOR_REASON = "Collected by the operator, without a moderator's review."
_REJECTED_FILE = "A moderator has rejected this change of the collection file, so the earlier file was used."


@dataclass
class Collected:
    revision: str | None
    counts: dict[str, int]
    notices: list[Notice]
    needs_decision: bool
    findings: list[StoredFinding] = field(default_factory=list)
    by_file: dict[str, Counter[str]] = field(default_factory=dict)
    item: Item | None = None
    was_waiting: bool = False


def remote_of(rules: Rules, *, is_scheduled: bool = False) -> Remote:
    """The operator's own command may clone anything. A contributor's address, or the schedule's, must be public."""
    repository = rules.collection.repository
    if not repository:
        raise Invalid(
            f"{rules.key} names no repository to clone. Give its files with --from.", code="no_repository"
        )
    is_local = repository.startswith(("/", "file://"))
    if not rules.is_proposed and (is_local or not is_scheduled):
        return Remote(repository)
    host, port = endpoint = addresses.endpoint_of(repository)
    address = addresses.allowed_address(endpoint)
    return Remote(repository, f"{host}:{port}:{f'[{address}]' if ':' in address else address}")


def _waiting(plan: Plan, *, at_any_revision: bool) -> Item | None:
    same = Pass.objects.filter(collection=plan.rules.key, item__status__in=OPEN, fingerprint=plan.fingerprint)
    found = same.select_related("item").first()
    return found.item if found and (at_any_revision or found.revision_id == plan.about["revision"]) else None


def _title(plan: Plan) -> str:
    counts = ", ".join(
        f"{count:,} {name}" for name, count in plan.summary().items() if count and name in _TITLED
    )
    return f"{plan.about['title'] or plan.rules.key}{f': {counts}' if counts else ''}"


_TITLED = ("added", "changed", "removed", "corrections")


def _remember(plan: Plan, revision: str | None) -> KnownCollection:
    """Call this while holding the log, as every change to a collection's filed figures does."""
    rules = plan.rules
    known = KnownCollection.objects.filter(key=rules.key).first() or KnownCollection(key=rules.key)
    if known.version != plan.known.version:
        raise Stale(f"Another pass over {rules.key} was decided meanwhile. Collect it again.")
    known.file, known.is_shipped, known.is_proposed = rules.text, rules.is_shipped, rules.is_proposed
    known.checked_at, known.checked_id, known.checked_hash, known.error = (
        timezone.now(),
        revision,
        rules.hash,
        None,
    )
    known.save()
    return known


def _without_a_pass(plan: Plan, known: KnownCollection) -> None:
    pass_decisions.withdraw_waiting(known.key)
    if plan.changes or known.applied_hash not in (None, plan.rules.hash):
        filed_figures.refile(plan.changes)
        if known.applied_hash:
            known.applied_file, known.applied_hash = plan.rules.text, plan.rules.hash
        known.version += 1
        known.save()


@contextmanager
def _rendered(plan: Plan) -> Iterator[Iterable[Rendered]]:
    """Before the lock, and on disk, or a large pass would be in memory twice."""
    with scratch.file() as file:
        spool = scratch.Spool[Rendered](file)
        for batch in batching.batches(plan.changes if plan.needs_decision else ()):
            spool.add(Rendered(PassChange, batch, later="item"))
        yield spool


def _file(
    plan: Plan,
    known: KnownCollection,
    content: PassContent,
    findings: list[StoredFinding],
    changes: Iterable[Rendered],
) -> Item:
    pass_decisions.withdraw_waiting(known.key)
    item = Item(kind=Item.Kind.PASS, title=_title(plan), findings=findings)
    items.write_assessed(item, content, None, "Collected")
    Pass.objects.create(
        item=item,
        collection=known,
        revision_id=plan.about["revision"],
        rules_hash=plan.rules.hash,
        former_file=known.applied_file,
        former_hash=known.applied_hash,
        fingerprint=plan.fingerprint,
        counts=plan.summary(),
    )
    sql.compress_quickly()
    for batch in changes:
        batch.insert(item.pk)
    return item


def _publish(item_id: int) -> Item:
    def prepare() -> AbstractContextManager[pass_decisions.PreparedAcceptance]:
        item = Item.objects.get(pk=item_id)
        workflow.after(item.status, Move.ACCEPT)  # a moderator may have been quicker
        return pass_decisions.preparing_acceptance(item, None, PassChoices(), OPERATOR_REASON)

    with store.writing_prepared(prepare) as (log, prepared):
        item = Item.objects.select_for_update().get(pk=item_id)
        items.move(item, Move.ACCEPT, seen=(seen := item.version))
        decision = decision_rows.write(
            Move.ACCEPT.value, None, reason=OPERATOR_REASON, item=item, item_version=seen
        )
        pass_decisions.accept(log, item, decision, prepared)
        items.save(item, None, "Published")
    return item


def collect(
    rules: Rules,
    origin: Path | None = None,
    *,
    revision: str | None = None,
    dry_run: bool = False,
    publish: bool = False,
    is_scheduled: bool = False,
    progress: Progress = silent,
) -> Collected:
    """Without `origin`, the repository is cloned. A pass is filed only if there is something to decide.

    Publishing it is a second transaction, so that the log is free in between. If that fails, the pass waits.
    """
    if origin is None:
        progress("Cloning", 0, None)
    with revisions.opened(origin or remote_of(rules, is_scheduled=is_scheduled), revision) as opened:
        plan = pass_planning.plan(rules, opened, progress)
        findings, content = pass_summary.check(plan, progress), pass_summary.content(plan)
        files = {} if dry_run else pass_copies.save_files(plan)
    notices, by_file = plan.collected.notices(), pass_effects.counted_by_path(plan.changes)
    if plan.was_rejected:
        notices.insert(0, Notice(path="", line=None, message=_REJECTED_FILE))
    done = Collected(opened.name, plan.summary(), notices, plan.needs_decision, findings, by_file)
    if dry_run:
        return done
    progress("Writing", 0, None)
    with _rendered(plan) as changes, store.writing():
        known = _remember(plan, opened.name)
        if not plan.needs_decision:
            _without_a_pass(plan, known)
            return done
        waiting = _waiting(plan, at_any_revision=is_scheduled)
        item = waiting or _file(plan, known, content, findings, changes)
        pass_copies.attach(item, {} if waiting else files)
    del plan  # as large as what publishing reads back
    done.item, done.was_waiting = _publish(item.pk) if publish else item, waiting is not None
    return done


def pause(key: str, *, is_paused: bool) -> None:
    """Stop following a collection, or follow it again."""
    with store.writing():
        if not KnownCollection.objects.filter(key=key).update(is_paused=is_paused):
            raise NotFound(f"The site has not collected {shown(key)}.")
