"""What happens to every GET: it may be answered from memory or with 304, and compressed if it holds no secret."""

from collections.abc import Callable, Hashable
from hashlib import sha256
from typing import cast

from django.conf import settings
from django.contrib.messages.storage.cookie import CookieStorage
from django.core.signals import setting_changed
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.utils import timezone
from django.utils.cache import get_conditional_response
from django.utils.http import parse_http_date_safe

from highvram.http import cacheable, compression
from highvram.http.response_cache import CachedResponse, ResponseCache
from records.queries.reading import Reading, reading

_READING = "highvram.reading"


class ReadsMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self.get_response = get_response
        self.cache = ResponseCache()
        setting_changed.connect(self._forget)

    def _forget(self, **kwargs: object) -> None:
        self.cache = ResponseCache()

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        if request.method not in ("GET", "HEAD"):
            return self.get_response(request)
        key = _key(request) if _is_from_a_stranger(request) else None
        with reading() as reads:
            if key and (cached := self.cache.get(key)) and cached.holds_at(reads.version()):
                request.resolver_match = cached.route  # for the request log
                return _as_asked(request, cached.response(), cached.compressed)
            request.META[_READING] = reads
            response = self.get_response(request)
        is_personal, is_cacheable = _is_personal(request, response), _is_of_a_cacheable_view(request)
        _add_validators(response, is_public=bool(key) and not is_personal)
        if is_personal or not key:
            # How well a secret compresses beside text that another site chose gives it away: BREACH.
            return _as_asked(request, response, None)
        if is_cacheable and (cached := _to_keep(request, response, reads)):
            self.cache.put(key, cached)
            return _as_asked(request, response, cached.compressed)
        return _as_asked(request, response, compression.compressed)

    def process_view(self, request: HttpRequest, view: object, *args: object) -> None:
        """The version is read before the view reads anything, so a write meanwhile ends what the view makes."""
        if _READING in request.META and cacheable.is_cacheable(view):
            request.META[_READING].version()


def _is_from_a_stranger(request: HttpRequest) -> bool:
    personal = (settings.SESSION_COOKIE_NAME, CookieStorage.cookie_name)
    return "HTTP_AUTHORIZATION" not in request.META and request.COOKIES.keys().isdisjoint(personal)


def _key(request: HttpRequest) -> Hashable:
    """With the date, which is in each citation and decides what `as_of` means."""
    address = request.scheme, request.META.get("HTTP_HOST"), request.path, request.META.get("QUERY_STRING")
    return *address, timezone.now().date()


def _is_of_a_cacheable_view(request: HttpRequest) -> bool:
    return request.resolver_match is not None and cacheable.is_cacheable(request.resolver_match.func)


def _is_personal(request: HttpRequest, response: HttpResponseBase) -> bool:
    """Whether it was made for one visitor. Django sends its cookie with every page that has a CSRF token."""
    caching = response.get("Cache-Control", "")
    has_nonce = bool(getattr(request, "csp_nonce", None))  # it is false until a page has used it
    return bool(response.cookies) or "no-store" in caching or "private" in caching or has_nonce


def _add_validators(response: HttpResponseBase, *, is_public: bool) -> None:
    # Anyone may store it, but must ask before each use: a redaction cannot wait for a copy to expire.
    response.setdefault("Cache-Control", "no-cache" if is_public else "private, no-cache")
    caching = response["Cache-Control"]
    if response.status_code == 200 and isinstance(response, HttpResponse) and "no-store" not in caching:
        # Of the bytes, so that it is the same on every host, and outlasts writes that change nothing here.
        response.setdefault("ETag", f'"{sha256(response.content).hexdigest()[:32]}"')


def _to_keep(request: HttpRequest, response: HttpResponseBase, reads: Reading) -> CachedResponse | None:
    is_whole = response.status_code == 200 and response.get("Vary", "Cookie") == "Cookie"
    is_tracked = not reads.has_written and reads.tables <= reads.version().tables
    if not (isinstance(response, HttpResponse) and is_whole and is_tracked):
        return None
    version = reads.version().of(reads.tables)
    return CachedResponse(
        response.content,
        dict(response.headers),
        request.resolver_match,
        reads.tables,
        version,
        reads.is_changed_by,
    )


def _as_asked(
    request: HttpRequest, response: HttpResponseBase, compress: Callable[[bytes], bytes] | None
) -> HttpResponseBase:
    """304 if the client has it already; or else it, compressed if that is allowed and asked for."""
    if response.status_code != 200:
        return response
    should_compress = compress and compression.negotiate(request, response)
    modified = parse_http_date_safe(response["Last-Modified"]) if "Last-Modified" in response else None
    answer = get_conditional_response(request, response.get("ETag"), modified, cast(HttpResponse, response))
    if compress and should_compress and answer is response:
        compression.apply(response, compress)
    return answer or response
