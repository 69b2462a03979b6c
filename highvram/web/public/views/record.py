"""One record: every field, the proof of its label, its history, and any past revision."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.http import require_safe

from highvram.web.public.display import citations, history, links, listing, record_fields, setups
from records import queries
from records.domain import display
from records.domain.events import Relabelled
from records.domain.fields import Json
from records.domain.labels import missing_for_source_check
from records.domain.metrics import METRICS
from records.domain.records import Label, Record
from records.domain.values import whole_number
from records.queries import caveats, licences
from records.queries.catalogue import cached_catalogue
from records.queries.links import disagreeing_with
from records.queries.reading import changes_only_if
from records.queries.records import measured_with, reproduced_by

_MAX_LISTED = 50


def _asked_revision(request: HttpRequest, record_id: str) -> Record:
    if revision := request.GET.get("revision"):
        return queries.record_at_revision(record_id, whole_number(revision))
    return queries.record(record_id)


def _proof(record: Record, steps: list[history.Step], people: history.People, size: int | None) -> Json:
    """`steps` lead up to the revision that is shown."""
    standing = record.standing
    linked = queries.records_by_id(filter(None, [standing.reproduction]))
    checks = (
        step
        for step in steps
        if isinstance(step.event, Relabelled)
        and (step.event.old, step.event.new) == (Label.UNREVIEWED, Label.SOURCE_CHECKED)
    )
    return {
        "meaning": display.LABEL_MEANINGS[record.label],
        "checker": standing.checked_by and people.moderator(standing.checked_by),
        "check": next(checks, None),
        "lacks": missing_for_source_check(record),
        "reproduction": linked.get(standing.reproduction or ""),
        "disagreements": disagreeing_with(record, size),
        "reproduces": reproduced_by(record.id, _MAX_LISTED),
    }


@require_safe
def record_page(request: HttpRequest, record_id: str) -> HttpResponse:
    record = _asked_revision(request, record_id)
    logged, beside = queries.history(record_id), caveats.history(record_id)
    people = history.People(record, [*logged, *beside])
    # Today's, on a past revision too: that is where a citation leads its reader.
    caveat = history.of_caveat(beside, people)
    steps = history.steps(logged, people)
    so_far = [step for step in steps if step.entry.revision <= record.revision]
    later = steps[: -len(so_far)]
    size = later[-1].entry.position if later else None  # the last moment at which this revision held
    hardware, model = cached_catalogue().hardware_of(record.content), record.profile["model"]["name"]
    today, licence = timezone.now().date(), licences.of(record.source["key"])
    proof, siblings = _proof(record, so_far, people, size), measured_with(record, size, _MAX_LISTED)
    others = [
        *siblings,
        *proof["disagreements"],
        *proof["reproduces"],
        *filter(None, [proof["reproduction"]]),
    ]
    context = {
        "record": record,
        "latest": queries.record(record_id) if later else record,
        "is_past": bool(later),
        "metric": METRICS[record.get("metric")],
        "test": setups.test_text(record.profile),
        "marks": setups.marks(record.profile),
        "hardware_url": hardware and links.hardware_url(hardware.name),
        "model_url": model and links.model_url(model),
        "groups": record_fields.groups(record),
        "steps": steps,
        "correction": next((step for step in steps if step.is_correction), None),
        "submitters": people.contributors(record.standing.submitters),
        "proof": proof,
        "siblings": siblings,
        "caveat": caveat,
        **listing.beside(others),
        "citation": citations.text(record, today, caveat.text, licence),
        "bibtex": citations.bibtex(record, today, caveat.text, licence),
        "licence": licence,
    }
    changes_only_if(lambda appended: not appended.is_only_new_sources)
    return render(request, "public/record.html", context)


@require_safe
def bibtex(request: HttpRequest, record_id: str) -> HttpResponse:
    record = _asked_revision(request, record_id)
    return HttpResponse(
        citations.bibtex(
            record, timezone.now().date(), caveats.state(record.id).text, licences.of(record.source["key"])
        ),
        content_type="application/x-bibtex; charset=utf-8",
        headers={"Content-Disposition": f'attachment; filename="{record.id}.bib"'},
    )
