"""Publishing an issue, and the two ways of correcting one: an amendment, and a linked correction."""

from django.utils import timezone

from digest import drafting, queries
from digest.content import changes
from digest.content.schema import Content, figures_in
from digest.editorial import Editorial
from digest.models import Issue
from records.domain.errors import Invalid, NotAllowed, Stale
from records.domain.values import PROSE, required
from records.infra.actors import User
from records.log import store


class FiguresChanged(Stale):
    """`changed` is what has happened to them since the draft was written."""

    def __init__(self, changed: Content) -> None:
        super().__init__("Figures have changed since this draft was written, so nothing was published.")
        self.changed = changed


def changes_since_draft(draft: Issue) -> Content:
    """Changes since the draft was written: to a figure that it shows, or that an earlier issue showed."""
    return changes.missing_from(draft, store.size())


def publish(*, actor: User | None, issue_id: int, seen: int) -> Issue:
    """Publish the version of the draft that was previewed."""
    drafting.permit(actor, "publish")
    with store.writing():
        draft = Issue.objects.get(pk=issue_id)
        if draft.is_published:
            raise NotAllowed(f"This has already been published, as {draft}.", code="published")
        if changed := changes_since_draft(draft):
            raise FiguresChanged(changed)
        editorial = Editorial.of(draft)
        featured = {figure["id"] for figure in figures_in(draft.content)}
        if draft.version != seen or not editorial.featured <= featured:
            raise Stale("The draft has changed since your preview. Read it again, then publish.")
        if drafting.is_quiet(draft):
            raise NotAllowed(
                "Nothing has happened since the last issue, and there are no picks.", code="quiet"
            )
        drafting.must_feature_active_records(editorial)
        return _release(draft, actor, "Published.")


def publish_now() -> Issue | None:
    """For the operator, who previews nothing. A quiet week gives None."""
    for last in (False, False, True):
        draft = drafting.refresh()
        if draft is None or drafting.is_quiet(draft):
            break
        try:
            return publish(actor=None, issue_id=draft.pk, seen=draft.version)
        except NotAllowed as refusal:
            if last and refusal.code != "published":  # else another publisher has done it
                raise
    return None


def _release(issue: Issue, actor: User | None, why: str) -> Issue:
    issue.number = queries.next_number()
    issue.status, issue.published_at = Issue.Status.PUBLISHED, timezone.now()
    drafting.save(issue, actor, why)
    return issue


def amend(*, actor: User, issue_id: int, seen: str, editorial: Editorial, note: str) -> Issue:
    """Change the editor's own text in a published issue. Readers see the note."""
    drafting.permit(actor, "publish")
    editorial = editorial.cleaned()
    note = required(PROSE, note, "/note", "Say what you changed. Readers will see this note.")
    with store.writing():
        issue = drafting.as_seen(issue_id, seen)
        must_be_published(issue)
        if editorial == Editorial.of(issue):
            raise Invalid("This changes nothing.")
        if editorial.featured != Editorial.of(issue).featured:
            raise NotAllowed("A published issue's figures are frozen, so it must feature the same records.")
        vars(issue).update(editorial.fields())
        issue.amendments.append({"at": timezone.now().isoformat(), "note": note})
        drafting.save(issue, actor, f"Amended: {note}")
        return issue


def publish_correction(*, actor: User, issue_id: int, seen: int, text: str) -> Issue:
    """A new issue that links to an earlier one: the editor's words, and what has become of its figures.

    `seen` is the number of the latest issue, so that a double click publishes one correction.
    """
    drafting.permit(actor, "publish")
    editorial = Editorial(introduction=text).cleaned()
    if not editorial.introduction:
        raise Invalid.at("/introduction", "Say what was wrong, and what is right.")
    with store.writing():
        wrong, latest, start = Issue.objects.get(pk=issue_id), queries.latest(), queries.next_start()
        must_be_published(wrong)
        if latest and latest.number != seen:
            raise Stale(f"{latest.title} has been published since you opened this page. Read it first.")
        correction = Issue(
            corrects=wrong,
            headline=f"Correction to {wrong}",
            introduction=editorial.introduction,
            content=to_correct(wrong),
            start=start,
            end=start,
            as_of=store.size(),
        )
        drafting.note_mentions(_release(correction, actor, f"Published as a correction to {wrong}."))
        drafting.save(wrong, actor, f"Corrected by {correction}.")
        return correction


def to_correct(issue: Issue) -> Content:
    return changes.to_correct(issue, store.size())


def must_be_published(issue: Issue) -> None:
    if not issue.is_published:
        raise NotAllowed("This is still a draft. Publish it first.", code="draft")
