"""One published record: its evidence, what might reproduce it, and what a moderator can do to it."""

from collections.abc import Callable
from functools import partial

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from highvram.accounts.current_user import signed_in
from highvram.accounts.models import User
from highvram.desk import changes, evidence, forms
from highvram.desk.views import pages
from highvram.desk.views.log import with_decisions
from highvram.desk.views.pages import Context
from records import queries
from records.domain import labels
from records.domain.errors import Invalid, Refusal, Stale
from records.domain.records import Label, Record, Status
from reviews.domain.workflow import OPEN
from reviews.models import Item, RawOutput
from reviews.models.decisions import CannedReason
from reviews.queries import reproductions
from reviews.queries.self_review import is_own_work, require_can_moderate
from reviews.services import moderation

# Each action's service, the argument that takes another record's id, and what to say afterwards.
_ACTIONS: dict[str, tuple[Callable[..., Record], str | None, str]] = {
    **{
        label: (partial(moderation.label_record, label=label), None, f"The record is now {label}.")
        for label in (Label.UNREVIEWED, Label.SOURCE_CHECKED)
    },
    Label.REPRODUCED: (
        partial(moderation.label_record, label=Label.REPRODUCED),
        "reproduction",
        "The record is now reproduced.",
    ),
    "disagreement": (
        moderation.link_disagreement,
        "other",
        "The disagreement is linked, and both records stay.",
    ),
    "retract": (moderation.retract_record, None, "The record is retracted."),
    "restore": (moderation.restore_record, None, "The record is restored."),
    "merge": (moderation.merge_record, "into", "The record is merged."),
}


def screen(request: HttpRequest, key: str) -> HttpResponse:
    return pages.form_page(
        request, "record", lambda: _act(request, key), lambda refusal: _read(request, key, refusal)
    )


def _act(request: HttpRequest, record_id: str) -> HttpResponse:
    # A candidate's button carries that record's id after the action.
    action, _, candidate = request.POST.get("action", "").partition(":")
    if action not in _ACTIONS:
        raise pages.no_such_action(action)
    service, takes, words = _ACTIONS[action]
    given = forms.read(forms.RecordAction, request.POST)
    typed = given.pop("other")
    if takes:
        given[takes] = candidate or typed
        if not given[takes] and action != Label.REPRODUCED:
            raise Invalid.at("/other", "Give the id of the other record.")
    service(actor=signed_in(request), record_id=record_id, seen=given.pop("revision"), **given)
    pages.report_latest(request, words)
    return redirect(request.path)


def _read(request: HttpRequest, record_id: str, refusal: Refusal | None) -> Context:
    user, record = signed_in(request), queries.record(record_id)
    active, stale = record.status is Status.ACTIVE, isinstance(refusal, Stale)
    return {
        "title": record.id,
        "record": record,
        "setup": evidence.setup_of([record.content]),
        "outputs": RawOutput.objects.filter(source_key=record.source["key"]).order_by("pk")[:3],
        "history": with_decisions(user, queries.history(record_id)),
        "candidates": reproductions.candidates(record) if active else [],
        "requests": Item.objects.filter(record_id=record_id, status__in=OPEN).order_by("pk")[:10],
        "changed": changes.of_record(record, pages.posted_number(request, "revision")) if stale else [],
        "canned": pages.canned(CannedReason.Use.RECORD),
        **_allowed_actions(user, record),
    }


def _allowed_actions(user: User, record: Record) -> Context:
    if barred := pages.refusal_from(lambda: require_can_moderate(user, record)):
        return {"barred": barred}
    possible = labels.next_labels(record)
    return {
        "own": is_own_work(user, record),
        "up": next((label for label in possible if label.outranks(record.label)), None),
        "down": [label for label in reversed(possible) if record.label.outranks(label)],
        "check_needs": labels.missing_for_source_check(record),
    }
