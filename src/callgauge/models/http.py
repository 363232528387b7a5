"""One HTTP exchange, bounded in time and size."""

import os
import ssl
import time
import urllib.request
from collections.abc import Mapping
from urllib.parse import urlsplit

import aiohttp
import yarl
from msgspec import Struct

from callgauge.core.errors import FatalRequestError, InputError
from callgauge.models.access import is_loopback
from callgauge.models.transient import TransientError

MAX_RESPONSE_BYTES = 8 * 2**20
CONNECT_SECONDS = 10.0


class Response(Struct, frozen=True):
    status: int
    headers: Mapping[str, str]
    body: bytes | None
    """None if it was larger than `MAX_RESPONSE_BYTES`."""
    seconds: float


class Http:
    """Posts to one URL."""

    def __init__(self, url: str, headers: Mapping[str, str], timeout: float) -> None:
        self.url = url
        self._address = yarl.URL(url)
        self._timeout = timeout
        # aiohttp's own `trust_env` would look the proxy up again, in a thread, for every request.
        self._proxy = _proxy(url)
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(
                limit=0, ssl=_certificates() if url.startswith("https") else True
            ),
            headers=headers,
            cookie_jar=aiohttp.DummyCookieJar(),
            # The total, since keep-alive bytes would defeat a limit on each read.
            timeout=aiohttp.ClientTimeout(total=timeout, sock_connect=CONNECT_SECONDS),
        )

    async def close(self) -> None:
        await self._session.close()

    async def post(self, body: bytes) -> Response:
        started = time.monotonic()
        try:
            # A redirect would carry the key to a URL that the user did not give.
            async with self._session.post(
                self._address, data=body, proxy=self._proxy, allow_redirects=False
            ) as response:
                content = await _read(response.content)
        except (aiohttp.ClientError, OSError) as error:
            raise self._explain(error) from error
        return Response(response.status, response.headers, content, time.monotonic() - started)

    def _explain(self, error: Exception) -> Exception:
        if isinstance(error, aiohttp.ClientConnectorCertificateError):
            return FatalRequestError(
                f"The certificate of {self.url} is not trusted: {error.certificate_error}. "
                "Check the URL, or name your CA bundle in SSL_CERT_FILE."
            )
        if isinstance(error, aiohttp.ClientHttpProxyError):  # Its text holds the proxy's password.
            return TransientError(f"The proxy answered HTTP {error.status}.", no_server=True)
        if isinstance(error, aiohttp.ClientConnectorError | aiohttp.ConnectionTimeoutError):
            return TransientError(
                f"Cannot connect to {self.url}{' through the proxy' if self._proxy else ''}: "
                f"{_cause(error)}. Check the base URL, and that the server is running.",
                no_server=True,
            )
        if isinstance(error, TimeoutError):
            cure = "If the model needs longer, raise --timeout."
            return TransientError(f"No reply within {self._timeout:g} s. {cure}", pushback=True)
        if isinstance(error, aiohttp.ClientResponseError):
            return TransientError(f"{self.url} does not speak HTTP. Check the URL.", no_server=True)
        return TransientError(f"The connection broke ({type(error).__name__}).")


async def _read(stream: aiohttp.StreamReader) -> bytes | None:
    chunks, size = [], 0
    while chunk := await stream.readany():
        chunks.append(chunk)
        size += len(chunk)
        if size > MAX_RESPONSE_BYTES:
            return None
    return b"".join(chunks)


def _cause(error: Exception) -> str:
    if isinstance(error, aiohttp.ClientConnectorDNSError):
        return "the host's name is not known"
    if isinstance(error, aiohttp.ClientSSLError):
        return "the server does not speak TLS"
    number = getattr(error, "errno", None)
    return os.strerror(number).lower() if number else "no answer"


def _proxy(url: str) -> str | None:
    parts = urlsplit(url)
    if is_loopback(url) or urllib.request.proxy_bypass(parts.netloc):
        return None
    proxies = urllib.request.getproxies()
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    return f"http://{proxy}" if proxy and "://" not in proxy else proxy


def _certificates() -> ssl.SSLContext:
    """The system's authorities, and those in any of the usual variables."""
    context = ssl.create_default_context()  # Python itself reads SSL_CERT_FILE and SSL_CERT_DIR.
    for variable in ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"):
        if (file := os.environ.get(variable)) and file != os.environ.get("SSL_CERT_FILE"):
            try:
                context.load_verify_locations(file)
            except OSError as error:
                raise InputError(f"{variable} names {file}, which is no CA bundle.") from error
    return context
