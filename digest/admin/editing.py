"""Writing, publishing, amending and correcting. A refusal keeps what was typed."""

from itertools import zip_longest

from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect

from digest import drafting, layout, publishing, queries
from digest.admin import previews
from digest.admin.screen import Screen, editor
from digest.content.schema import PICK_SECTIONS, Pick, changes_in
from digest.editorial import Editorial
from records.domain.errors import Refusal, Stale
from records.log import store

_NO_PICK: Pick = {"section": "experiments", "title": "", "url": "", "note": "", "record": ""}


def draft(request: HttpRequest) -> HttpResponse:
    issue = drafting.refresh(editor(request), even_if_quiet=True)
    tab = "preview" if "preview" in request.POST else "change"
    return redirect(f"admin:digest_issue_{tab}", issue.pk if issue else None)


def _typed(data: QueryDict) -> Editorial:
    rows = zip_longest(*(data.getlist(f"pick_{key}") for key in _NO_PICK), fillvalue="")
    return Editorial(
        headline=data.get("headline", ""),
        introduction=data.get("introduction", ""),
        workshop_url=data.get("workshop_url", ""),
        picks=[
            Pick(section=section, title=title, url=url, note=note, record=record)
            for section, title, url, note, record in rows
            if (title + url + note + record).strip()
        ],
    )


def _save(screen: Screen, editorial: Editorial) -> HttpResponse:
    given = {"seen": screen.text("seen"), "editorial": editorial, **screen.about}
    if "note" in screen.request.POST:
        publishing.amend(note=screen.text("note"), **given)
        return screen.go("change", "Amended. Readers see your note at the top of the issue.")
    drafting.edit(**given)
    return screen.go("preview") if "preview" in screen.request.POST else screen.go("change", "Saved.")


def edit(screen: Screen) -> HttpResponse:
    stored, refusal = Editorial.of(screen.issue), None
    editorial, seen = (_typed(screen.request.POST), screen.text("seen")) if screen.posted else (stored, "")
    if screen.posted:
        try:
            return _save(screen, editorial)
        except Refusal as error:
            refusal = error
    theirs = isinstance(refusal, Stale)
    errors = dict(refusal.problems) if refusal else {}
    return screen.show(
        "change",
        refusal,
        editorial=editorial,
        # Having been shown the other editor's text, this one may now replace it.
        seen=stored.fingerprint if theirs or not screen.posted else seen,
        theirs=stored if theirs else None,
        errors=_errors_under("/", errors),
        picks=[
            (pick, _errors_under(f"/picks/{place}/", errors)) for place, pick in enumerate(editorial.picks)
        ],
        no_pick=_NO_PICK,
        pick_sections=PICK_SECTIONS,
        note=screen.text("note"),
        newer=store.size() - screen.issue.end,
        owed=sum(bool(change["shown_in"]) for change in changes_in(screen.issue.content)),
    )


def _errors_under(prefix: str, errors: dict[str, str]) -> dict[str, str]:
    return {
        pointer.removeprefix(prefix): text for pointer, text in errors.items() if pointer.startswith(prefix)
    }


def publish(screen: Screen) -> HttpResponse:
    if not screen.posted:
        return screen.go("preview")
    try:
        issue = publishing.publish(seen=screen.number("seen"), **screen.about)
    except Refusal as refusal:
        return previews.preview(screen, refusal)
    return screen.go("mail", f"{issue} is in the archive and the feeds. It has not been mailed.")


def correct(screen: Screen) -> HttpResponse:
    if not screen.issue.is_published:
        return screen.go("change")
    refusal, text = None, screen.text("text")
    if screen.posted:
        try:
            correction = publishing.publish_correction(seen=screen.number("seen"), text=text, **screen.about)
        except Refusal as error:
            refusal = error
        else:
            return screen.go("mail", f"Published as {correction}. It has not been mailed.", correction)
    changed = list(layout.change_sections(publishing.to_correct(screen.issue), here=screen.issue.number))
    return screen.show("correct", refusal, text=text, latest=queries.latest(), changed=changed)
