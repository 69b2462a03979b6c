"""The review screen: everything about one item, and the decision on it."""

from dataclasses import replace
from typing import TypedDict

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from highvram.accounts.current_user import signed_in
from highvram.accounts.models import User
from highvram.desk import changes, evidence, forms, impact
from highvram.desk.views import pages
from highvram.desk.views.pages import Context, refusal_from
from highvram.desk.views.queue import DONE, item_url, queue_of
from records.domain import corrections
from records.domain.errors import Refusal, Stale
from reviews import queries
from reviews.domain import workflow
from reviews.domain.content import RequestContent, SubmissionContent, is_correction
from reviews.domain.workflow import Move
from reviews.models import Item
from reviews.queries.decisions import last_decision
from reviews.queries.ownership import must_be_free
from reviews.queries.reversal import events_to_reverse
from reviews.queries.self_review import is_own_work, require_can_decide, require_can_moderate
from reviews.services import conversation, deciding, reversing, triage

# Past this, refused rows share the decision's reason.
_MAX_ROW_REASONS = 400


class _About(TypedDict):
    actor: User
    item_id: int
    seen: int


def screen(request: HttpRequest, key: int) -> HttpResponse:
    return pages.form_page(
        request, "review", lambda: _act(request, key), lambda refusal: _read(request, key, refusal)
    )


def _act(request: HttpRequest, item_id: int) -> HttpResponse:
    action, seen = request.POST.get("action", ""), forms.read(forms.Seen, request.POST)["version"]
    about: _About = {"actor": signed_in(request), "item_id": item_id, "seen": seen}
    if action in workflow.DECISIONS:
        return _decide(request, action, about)
    if action == "claim":
        item = conversation.claim(**about)
    elif action == "release":
        item = triage.release(**about)
    elif action == "message":
        item = conversation.send_message(**about, **forms.read(forms.Message, request.POST))
        messages.success(request, "Your message is sent.")
    elif action == Move.REVERSE:
        item = reversing.reverse_item(**about, **forms.read(forms.Reasons, request.POST))
        messages.success(request, f"The decision is reversed, and {str(item).lower()} is pending again.")
    else:
        raise pages.no_such_action(action)
    return redirect(item_url(request, item))


def _decide(request: HttpRequest, action: str, about: _About) -> HttpResponse:
    given, shown = forms.read(forms.Verdict, request.POST), queue_of(request)
    if action == Move.ACCEPT:
        why = {row: request.POST.get(f"why:{row}", "").strip() for row in request.POST.getlist("refuse")}
        given["refuse"] = {row: reason or given["reason"] for row, reason in why.items()}
    else:
        del given["source_check"], given["add_to"]
    item = deciding.decide(action=action, **about, **given)
    decision, refused = item.decisions.latest("pk"), len(given.get("refuse", ()))
    pages.report(request, f"{item} {DONE[action]}{f', with {refused} refused' if refused else ''}.", decision)
    # Who publishes their own work goes on with it; everybody else goes on with the queue.
    stays = decision.self_checked or shown.filters.status not in workflow.OPEN
    return redirect(item_url(request, item if stays else shown.next_free(item) or shown.next_free()))


def _read(request: HttpRequest, item_id: int, refusal: Refusal | None) -> Context:
    user, shown = signed_in(request), queue_of(request)
    item = queries.item_for(user, item_id)
    latest, timeline = item.latest(), _timeline(user, item)
    context: Context = {
        "title": f"{item}: {item.title}",
        "item": item,
        "content": latest.content,
        "timeline": timeline,
        "next": shown.next_free(item),
        "previous": shown.next_free(item, backwards=True),
        "canned": pages.canned(*(workflow.DECISIONS if item.is_open else [Move.REVERSE])),
        **_allowed_actions(user, item),
    }
    if item.kind == Item.Kind.SUBMISSION:
        context |= _submission(request, item, latest.submission)
    else:
        context |= _request(user, item, latest.request)
    if isinstance(refusal, Stale) and (seen := pages.posted_number(request, "version")) != item.version:
        since = [step for step in timeline if (step.version or 0) + (step.kind in _ON_A_VERSION) > seen]
        context |= {"changed": changes.of_item(item, seen), "since": since}
    return context


_ON_A_VERSION = (*workflow.DECISIONS, Move.REVERSE)  # these name the version that they ended


def _timeline(user: User, item: Item) -> list[queries.Step]:
    sees_all = queries.sees_private_notes(user, item)
    steps = queries.timeline(item, private_notes=True)
    return [step if sees_all or step.by == user else replace(step, private_note=None) for step in steps]


def _allowed_actions(user: User, item: Item) -> Context:
    if barred := refusal_from(lambda: require_can_decide(user, item)) or refusal_from(
        lambda: must_be_free(user, item)
    ):
        return {"barred": barred, "moves": []}
    last = last_decision(item)
    return {
        "own": is_own_work(user, item),
        "moves": [move for move in workflow.allowed(item.status) if move in workflow.DECISIONS],
        "last": last,
        "irreversible": last and refusal_from(lambda: events_to_reverse(last, reason="Asked in advance.")),
    }


def _submission(request: HttpRequest, item: Item, content: SubmissionContent) -> Context:
    sources = evidence.sources(item, content["document"])
    rows = [row for source in sources for row in source.rows]
    undecided = [row.content for row in rows if row.undecided]
    offered = item.is_open and not content["add_to"] and not any(row.outcome for row in rows)
    return {
        "sources": sources,
        "findings": list(evidence.findings(item, [row.content for row in rows])),
        "refusable": len(undecided) > 1,
        "row_reasons": len(undecided) <= _MAX_ROW_REASONS,
        "refusing": {row: request.POST.get(f"why:{row}", "") for row in request.POST.getlist("refuse")},
        "same_url": evidence.published_at_same_url(content["document"]) if offered else [],
        "check_needs": evidence.missing_for_source_check(undecided),
        "can_check": any(not evidence.missing_for_source_check([row]) for row in undecided),
    }


def _request(user: User, item: Item, content: RequestContent) -> Context:
    found = impact.of_request(item, content)
    category = content["category"] if is_correction(content) else None
    after = [change.after.content for change in found.records[:1]]
    needs = evidence.missing_for_source_check(after)
    barred = refusal_from(lambda: require_can_moderate(user, found.record))
    return {
        "impact": found,
        "setup": evidence.setup_of([found.record.content]),
        "category": corrections.CATEGORIES.get(category or ""),
        "findings": list(evidence.findings(item, after)),
        "check_needs": needs if item.kind == Item.Kind.CORRECTION else [],
        "can_check": item.kind == Item.Kind.CORRECTION and after and not needs and not barred,
    }
