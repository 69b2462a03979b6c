"""The indexes of hardware, models and metrics, and the page of one kind of hardware or one model."""

from collections.abc import Sequence

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from highvram.web.public.display import cards, guides, links
from highvram.web.public.params import Params
from records import queries
from records.domain.errors import NotFound
from records.domain.metrics import METRICS
from records.domain.names import spelling
from records.domain.values import shown
from records.queries import name_groups
from records.queries.catalogue import cached_catalogue
from records.queries.paging import page_of

INDEX_SIZE, PAGE_SIZE = 120, 60
_MAX_RELATED = 12


def _index(
    request: HttpRequest, entries: Sequence[name_groups.Name | name_groups.Hardware]
) -> dict[str, object]:
    ordered = sorted(entries, key=lambda entry: name_groups.natural(spelling(entry.name)))
    page = Paginator(ordered, INDEX_SIZE).get_page(request.GET.get("page"))
    return {
        "entries": page,
        "first": page.has_previous() and request.path,
        "following": page.has_next() and f"?page={page.next_page_number()}",
    }


def _reports(request: HttpRequest, asked: Params, subject: Params) -> dict[str, object]:
    filters = subject.filters()
    page = page_of(filters, asked.after, PAGE_SIZE)
    observations, sources = queries.totals(filters)
    return {
        "cards": cards.cards(page.records(), page.cut, cached_catalogue()),
        "observations": observations,
        "sources": sources,
        "browse_url": subject.url(),
        "first": asked.after and asked.but().url(request.path),
        "following": page.following and asked.but(after=page.following).url(request.path),
    }


@require_safe
def hardware_index(request: HttpRequest) -> HttpResponse:
    if name := Params.read(request.GET, "hardware").hardware:
        return hardware(request, name)
    in_use = name_groups.all_hardware()
    context = _index(request, list(in_use.values()))
    context["uncited"] = [
        edition.name for edition in cached_catalogue().editions if spelling(edition.name) not in in_use
    ]
    return render(request, "public/hardware_index.html", context)


@require_safe
def hardware(request: HttpRequest, name: str) -> HttpResponse:
    known = (listed := cached_catalogue()).hardware(name)
    entry = name_groups.all_hardware().get(known.key) if known else None
    if known is None or not (entry or known.editions):
        raise NotFound(f"No record or catalogue entry names the hardware {shown(name)}.")
    known = entry.known if entry else known
    asked = Params.read(request.GET, "hardware", "accelerator_count", "after")
    subject = Params(hardware=links.parameter(known.name), accelerator_count=asked.accelerator_count)
    family = listed.hardware(known.family)
    counts = (
        [(count, links.count_parameter(count), records) for count, records in entry.entries] if entry else []
    )
    context = {
        "hardware": known,
        "edition": known.editions[0] if len(known.editions) == 1 else None,
        "relatives": [edition.name for edition in family.editions if edition.name != known.name]
        if family
        else [],
        "every_count_url": asked.but(accelerator_count="").url(request.path),
        "counts": [
            (
                count,
                records,
                asked.but(accelerator_count=text).url(request.path),
                text == asked.accelerator_count,
            )
            for count, text, records in counts
        ],
        "asked": asked,
        "guides": guides.for_hardware(known, listed),
    }
    return render(request, "public/hardware.html", context | _reports(request, asked, subject))


@require_safe
def model_index(request: HttpRequest) -> HttpResponse:
    if name := Params.read(request.GET, "model").model:
        return model(request, name)
    return render(
        request, "public/model_index.html", _index(request, list(name_groups.all_models().values()))
    )


@require_safe
def model(request: HttpRequest, name: str) -> HttpResponse:
    listed = cached_catalogue()
    entry = name_groups.all_models().get(listed.model_key(name))
    if entry is None:
        raise NotFound(f"No active record names the model {shown(name)}.")
    context = {
        "model": entry,
        "spellings": [
            spelled for spelled, _ in entry.spellings.most_common(_MAX_RELATED) if spelled != entry.name
        ],
        "guides": guides.for_model(entry.name, listed),
    }
    reports = _reports(
        request, Params.read(request.GET, "model", "after"), Params(model=links.parameter(entry.name))
    )
    return render(request, "public/model.html", context | reports)


@require_safe
def metric_index(request: HttpRequest) -> HttpResponse:
    counts = queries.spellings()["metric"]
    return render(
        request, "public/metrics.html", {"metrics": [(m, counts[m.name]) for m in METRICS.values()]}
    )
