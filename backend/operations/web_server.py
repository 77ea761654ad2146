"""The production WSGI server."""

from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver
from waitress.server import create_server

from ml.errors import InputError
from ml.limits import FILE_BYTES

MAX_REQUEST_BYTES = FILE_BYTES + 2**20


def listen(*, host: str, port: int) -> Callable[[], None]:
    """Take the port at once, and return the function that serves until interrupted."""
    if not (settings.FRONTEND_BUNDLE / "index.html").exists():
        raise InputError("The front end has not been built. Run `make install`.")
    application = get_wsgi_application()
    get_resolver().check()  # Imports every view now, rather than during the first request.
    proxy: dict[str, Any] = {}
    if settings.PUBLIC_URL.startswith("https:"):
        # TLS ends at a reverse proxy, which alone can reach this port.
        proxy = {
            "trusted_proxy": "*",
            "trusted_proxy_headers": {"x-forwarded-proto", "x-forwarded-for"},
        }
    try:
        server = create_server(
            application,
            host=host,
            port=port,
            threads=8,
            connection_limit=500,
            max_request_body_size=MAX_REQUEST_BYTES,
            ident="Coneloop",
            **proxy,
        )
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot listen on {host}:{port} ({error}). Is Coneloop running already? "
            "--port chooses another port."
        ) from error
    return server.run
