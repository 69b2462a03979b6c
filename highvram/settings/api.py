"""The REST API."""

REST_FRAMEWORK: dict[str, object] = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "highvram.api.authentication.TokenAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticatedOrReadOnly"],
    "DEFAULT_PARSER_CLASSES": ["highvram.api.formats.ExactJSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["highvram.api.formats.JSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "highvram.api.formats.AlwaysJSON",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "EXCEPTION_HANDLER": "highvram.api.problems.handle",
}
SPECTACULAR_SETTINGS: dict[str, object] = {
    "TITLE": "HighVRAM",
    "DESCRIPTION": "Cited measurements of local AI hardware. Published data needs no account. Figures are "
    "decimal strings, as their sources printed them, and what is unknown is null.",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "SERVE_INCLUDE_SCHEMA": False,
    "COMPONENT_SPLIT_REQUEST": True,
    "POSTPROCESSING_HOOKS": ["highvram.api.schema.complete"],
}
