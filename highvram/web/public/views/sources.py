"""The index of sources, one source with its tables and charts, and its raw tool output."""

from django.db.models.functions import Length
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from highvram.web.public.display import charts, tables
from highvram.web.public.params import Params
from records import queries
from records.domain.errors import NotFound
from records.domain.records import Status
from records.domain.values import shown
from records.models import Revision
from records.queries.paging import page_of
from reviews.models import RawOutput

INDEX_SIZE, PAGE_SIZE, MAX_LISTED = 50, 300, 50


@require_safe
def index(request: HttpRequest) -> HttpResponse:
    asked = Params.read(request.GET, "after")
    found = queries.sources(asked.after, INDEX_SIZE + 1)
    more = len(found) > INDEX_SIZE
    context = {
        "sources": found[:INDEX_SIZE],
        "first": asked.after and request.path,
        "following": more and asked.but(after=found[INDEX_SIZE - 1][0]["key"]).url(request.path),
    }
    return render(request, "public/sources.html", context)


@require_safe
def source(request: HttpRequest, key: str) -> HttpResponse:
    if not queries.is_source(key):
        raise NotFound(f"There is no source {shown(key)}.")
    asked = Params.read(request.GET, "as_of", "snapshot", "after")
    filters = asked.but(source=key).filters()
    page = page_of(filters, asked.after, PAGE_SIZE)
    revisions = Revision.objects.at(filters.size).filter(source_key=key)
    gone = revisions.filter(status__in=(Status.RETRACTED, Status.MERGED)).order_by("record_id")
    withdrawn = queries.records_in(gone[: MAX_LISTED + 1])
    records = page.records()
    some = records or withdrawn or queries.records_in(revisions[:1])
    if not some:
        raise NotFound("Nothing of this source was published at that time.")
    section = tables.section(records) if records else None
    for table in section.tables if section else ():
        table.charts = charts.charts([row.record for row in table.rows])
    outputs = RawOutput.objects.filter(source_key=key).annotate(length=Length("content")).order_by("pk")
    context = {
        "source": some[0].source,
        "dates": tables.dates(some[0].source),
        "section": section,
        "observations": queries.totals(filters)[0],
        "withdrawn": withdrawn[:MAX_LISTED],
        "more_withdrawn": len(withdrawn) > MAX_LISTED,
        "outputs": outputs.values("sha256", "length")[:MAX_LISTED],
        "asked": asked,
        "moment": asked.moment.url(""),
        "first": asked.after and asked.but().url(request.path),
        "following": page.following and asked.but(after=page.following).url(request.path),
    }
    return render(request, "public/source.html", context)


@require_safe
def output(request: HttpRequest, key: str, sha256: str) -> HttpResponse:
    found = RawOutput.objects.filter(source_key=key, sha256=sha256).first()
    if found is None:
        raise NotFound("This source has no such tool output.")
    return HttpResponse(found.content, content_type="text/plain; charset=utf-8")
