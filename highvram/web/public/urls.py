from django.urls import path

from highvram.web.public.views import (
    browse,
    compare,
    help_pages,
    record,
    sitemaps,
    sources,
    subjects,
    worksheet,
)

urlpatterns = [
    path("", browse.browse, name="browse"),
    path("records/<str:record_id>/", record.record_page, name="record"),
    path("records/<str:record_id>/citation.bib", record.bibtex),
    path("sources/", sources.index),
    path("sources/<str:key>/", sources.source, name="source"),
    path("sources/<str:key>/output/<slug:sha256>.txt", sources.output),
    path("hardware/", subjects.hardware_index),
    path("hardware/<str:name>/", subjects.hardware),
    path("models/", subjects.model_index),
    path("models/<str:name>/", subjects.model),
    path("metrics/", subjects.metric_index),
    path("compare/", compare.compare, name="compare"),
    path("worksheet/", worksheet.worksheet),
    path("worksheet/worksheet.txt", worksheet.as_text),
    path("worksheet/worksheet.csv", worksheet.as_csv),
    path("notes/", help_pages.notes),
    path("help/", help_pages.help_page),
    path("sitemap.xml", sitemaps.index),
    path("sitemap-pages.xml", sitemaps.pages),
    path("sitemap-records-<int:number>.xml", sitemaps.records),
    path("robots.txt", sitemaps.robots),
]
