"""For another WSGI server. `highvram serve` does not need it."""

from django.core.wsgi import get_wsgi_application

application = get_wsgi_application()

# These need Django to be set up.
from django.db import connections  # noqa: E402

from highvram.http.request_bodies import with_whole_bodies  # noqa: E402
from highvram.installation import must_be_ready  # noqa: E402

must_be_ready()
connections.close_all()  # the server may fork next
application = with_whole_bodies(application)  # type: ignore[assignment]
