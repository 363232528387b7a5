"""Fetching a page that the model chose, from public addresses only."""

import asyncio
import ipaddress
import socket
from collections.abc import Callable
from typing import Any

import aiohttp

SECONDS = 20.0
MAX_BYTES = 5 * 2**20

_NAT64 = ipaddress.ip_network("64:ff9b::/96")
# Many sites refuse a client that does not look like a browser.
_HEADERS = {
    "User-Agent": "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0",
    "Accept": "text/html,application/xhtml+xml,*/*;q=0.8",
    "Accept-Language": "en-US,en;q=0.9",
}


class Unavailable(Exception):
    """The page cannot be had. The agent is told why."""


def is_public(address: str) -> bool:
    """Whether an IP address is on the open internet. Anything that is not an address is not."""
    try:
        ip = ipaddress.ip_address(address)
    except ValueError:
        return False
    if isinstance(ip, ipaddress.IPv6Address):
        carried = ipaddress.IPv4Address(ip.packed[-4:]) if ip in _NAT64 else None
        if inner := carried or ip.ipv4_mapped or ip.sixtofour:
            return is_public(str(inner))
        if ip.is_site_local:
            return False
    return ip.is_global and not (ip.is_multicast or ip.is_reserved)


async def read(url: str, mode: Any) -> str:
    if mode not in ("raw", "markdown", "truncate"):
        raise Unavailable(f"Unsupported mode: {mode}")
    page = await download(url, is_public)
    return page if mode == "raw" else await asyncio.to_thread(_convert, page, mode)


async def download(url: str, allows: Callable[[str], bool]) -> str:
    """Every socket is checked as it is made: after DNS, and again after each redirect."""

    def open_socket(target: aiohttp.AddrInfoType) -> socket.socket:
        family, kind, protocol, _, address = target
        if not allows(str(address[0])):
            raise PermissionError(0, "the address is not public")
        return socket.socket(family, kind, protocol)

    # No proxy is used, since it would resolve the name where this check cannot see.
    session = aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(socket_factory=open_socket),
        headers=_HEADERS,
        timeout=aiohttp.ClientTimeout(total=SECONDS),
    )
    try:
        async with session, session.get(url) as response:
            return await _body(response)
    except TimeoutError:
        raise Unavailable(f"no complete answer within {SECONDS:g} s") from None
    except aiohttp.ClientConnectorError as error:
        raise Unavailable(f"cannot connect ({error.strerror})") from None
    except (aiohttp.ClientError, OSError, ValueError) as error:
        raise Unavailable(f"the request failed ({type(error).__name__})") from None


async def _body(response: aiohttp.ClientResponse) -> str:
    if not response.ok:
        raise Unavailable(f"HTTP {response.status} {response.reason}")
    content = bytearray()
    async for chunk in response.content.iter_chunked(2**16):
        content += chunk
        if len(content) > MAX_BYTES:
            raise Unavailable(f"the page is larger than {MAX_BYTES // 2**20} MiB")
    try:
        return content.decode(response.charset or "utf-8", "replace")
    except LookupError:
        return content.decode("utf-8", "replace")


def _convert(page: str, mode: str) -> str:
    import bs4
    import html2text

    try:
        if mode == "markdown":
            return html2text.HTML2Text().handle(page)
        tree = bs4.BeautifulSoup(page, "html.parser")
        for element in tree.find_all(["script", "style"]):
            element.extract()
        return tree.get_text("\n", strip=True)
    except Exception as error:  # Broken markup raises all kinds.
        raise Unavailable(f"the page cannot be parsed ({type(error).__name__})") from None
