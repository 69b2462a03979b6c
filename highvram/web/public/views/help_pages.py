"""Pages of prose: how to read the figures, and how to ask for help."""

from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from highvram.web.models import SiteText
from records.domain.display import LABEL_MEANINGS


@require_safe
def notes(request: HttpRequest) -> HttpResponse:
    context = {
        "labels": LABEL_MEANINGS,
        "band": settings.REPRODUCTION_BAND_PERCENT,
        "licence": settings.DATA_LICENCE,
    }
    return render(request, "public/notes.html", context)


@require_safe
def help_page(request: HttpRequest) -> HttpResponse:
    text = SiteText.objects.exclude(text="", url="").filter(place=SiteText.Place.HELP).first()
    if text is None:
        raise Http404
    return render(request, "public/help.html", {"text": text})
