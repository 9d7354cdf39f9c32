"""Client ID metadata documents: an OAuth client whose id is an https address describes itself there.

A stranger chooses that address, so the fetch must not reach this machine or its network.
"""

import ipaddress
import logging
import re
import socket
from contextlib import suppress
from urllib.parse import SplitResult, unquote

import anyio
import httpx2
from pydantic import BaseModel, Field, ValidationError

from diary import addresses
from diary.access.oauth import URI_CHARS, OAuthError

log = logging.getLogger(__name__)

PORT = 443
DOCUMENT_BYTES = 16_384
FETCH_SECONDS = 5
CONNECT_SECONDS = 2

_HOST = re.compile(r"([a-z0-9-]{1,63}\.)+(?!(localhost|local|internal|lan|arpa|0x.*)$)[a-z][a-z0-9-]{1,62}")
_GLOBAL_UNICAST = ipaddress.ip_network("2000::/3")
# Special ranges that some Pythons count as global. Those of 6to4 and Teredo wrap an IPv4 address, which may be private.
_SPECIAL = [
    ipaddress.ip_network(network) for network in "192.0.0.0/24 192.88.99.0/24 2001::/23 2002::/16 3fff::/20".split()
]


class Document(BaseModel):
    client_id: str
    redirect_uris: list[str] = Field(fail_fast=True)
    client_name: str | None = None
    token_endpoint_auth_method: str | None = None
    token_endpoint_auth_methods_supported: list[str] = Field(default=[], fail_fast=True)


# Claude does not fall back to registering, and its host is reported to turn some servers away as bots.
_CLAUDES = {
    "https://claude.ai/oauth/mcp-oauth-client-metadata": ("Claude", "https://claude.ai/api/mcp/auth_callback"),
    "https://claude.ai/oauth/claude-code-client-metadata": ("Claude Code", "http://localhost/callback"),
}


def is_address(client_id: str) -> bool:
    return "://" in client_id


def is_public(address: str) -> bool:
    """Whether an IP address is that of one host on the internet."""
    try:
        ip = ipaddress.ip_address(address)
    except ValueError:
        return False
    unicast = ip in _GLOBAL_UNICAST if ip.version == 6 else not ip.is_multicast
    return unicast and ip.is_global and not any(ip in network for network in _SPECIAL)


def checked(url: str) -> SplitResult:
    """Parse a client's id, or raise unless it is an https address with a path, at a name of the internet."""
    parts = addresses.split(url) if len(url) <= URI_CHARS and url.startswith("https://") else None
    if (
        not parts
        or not _HOST.fullmatch(parts.netloc.lower().removesuffix(":443"))
        or "#" in url
        or not parts.path.strip("/")
        or {".", ".."} & set(unquote(parts.path).split("/"))
    ):
        raise OAuthError(
            "invalid_client",
            "The app's client_id must be a public https address with a host name and a path, and no port, user or "
            "fragment, such as https://app.example.com/client.json.",
        )
    return parts


async def look_up(host: str) -> list[str]:
    return [found[4][0] for found in await anyio.getaddrinfo(host, PORT, type=socket.SOCK_STREAM)]


async def fetch(url: str) -> Document:
    """Fetch and check the document of the client whose id is `url`."""
    parts = checked(url)
    try:
        with anyio.fail_after(FETCH_SECONDS):
            return _parse(url, await _download(parts))
    except TimeoutError:
        problem = f"took over {FETCH_SECONDS} seconds"
    except (OSError, UnicodeError, httpx2.HTTPError):
        # One answer for a name that is private, unknown or silent, so that nobody learns this network's names.
        problem = "could not be fetched from a public https address"
    except ValueError as error:
        problem = str(error)
    log.warning("An app's description at %s %s.", parts.hostname, problem)
    if url in _CLAUDES:
        name, redirect_uri = _CLAUDES[url]
        return Document(client_id=url, client_name=name, redirect_uris=[redirect_uri])
    raise OAuthError("invalid_client", f"The app's description at {parts.hostname} {problem}. Try again from the app.")


async def _download(parts: SplitResult) -> bytes:
    """Connect to the very address that was checked. The name, which could resolve anew, serves only TLS and Host."""
    host = str(parts.hostname)
    headers = {"Host": host, "Accept": "application/json", "Accept-Encoding": "identity", "User-Agent": "Recall"}
    timeout = httpx2.Timeout(None, connect=CONNECT_SECONDS)
    public = [address for address in await look_up(host) if is_public(address)]
    # The environment may name the trusted certificates, but no proxy.
    tls = httpx2.create_ssl_context()
    async with httpx2.AsyncClient(
        headers=headers, timeout=timeout, verify=tls, trust_env=False, follow_redirects=False
    ) as client:
        for address in public:
            url = parts._replace(netloc=f"[{address}]:{PORT}" if ":" in address else f"{address}:{PORT}").geturl()
            with suppress(httpx2.ConnectError, httpx2.ConnectTimeout):
                async with client.stream("GET", url, extensions={"sni_hostname": host}) as response:
                    return await _body(response)
    raise ConnectionError(host)


async def _body(response: httpx2.Response) -> bytes:
    if response.status_code != 200:
        raise ValueError(f"answered with status {response.status_code}, and only 200 will do")
    body = b""
    # Raw, so that nothing is unpacked.
    async for chunk in response.aiter_raw():
        if len(body := body + chunk) > DOCUMENT_BYTES:
            raise ValueError(f"is over {DOCUMENT_BYTES // 1024} KiB")
    return body


def _parse(url: str, body: bytes) -> Document:
    try:
        document = Document.model_validate_json(body)
    except ValidationError:
        raise ValueError("is not a JSON object with a client_id and redirect_uris") from None
    if document.client_id != url:
        raise ValueError("has another client_id than its own address")
    # ChatGPT prefers private_key_jwt, and lists `none` as its other choice.
    if "none" not in (document.token_endpoint_auth_method or "none", *document.token_endpoint_auth_methods_supported):
        raise ValueError("does not allow the token_endpoint_auth_method `none`")
    return document
