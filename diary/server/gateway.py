"""Other MCP servers behind the same login: `/PREFIX/rest` goes to `TARGET/rest`, and the reply streams back.

The backend gets the body, the query and the headers `Mcp-*`, `Accept`, `Content-Type`, `Last-Event-ID` and
`User-Agent`.
"""

import logging
import re
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from http.cookiejar import CookieJar, DefaultCookiePolicy
from urllib.parse import quote, urljoin, urlsplit

import anyio
import httpx2
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from diary import addresses
from diary.access import gate
from diary.config import Proxy
from diary.errors import RecallError
from diary.server import site
from diary.server.site import admitted

log = logging.getLogger(__name__)

CONNECT_SECONDS = 10
# Longer than claude.ai waits for a tool. Once a reply has begun, it may be silent for any time.
ANSWER_SECONDS = 300

# Only these and `Mcp-*` are forwarded, so no token, cookie or secret is, in either direction.
_SENT = frozenset({"accept", "content-type", "last-event-id", "user-agent"})
_RETURNED = frozenset({"content-type", "allow", "retry-after"})
_ADDED = {
    "Cache-Control": "no-store",
    "X-Accel-Buffering": "no",
    # A backend's reply is served from the origin that has the login page.
    "Content-Security-Policy": "sandbox; default-src 'none'",
    "X-Content-Type-Options": "nosniff",
}
# Dot segments, and what some servers would turn into one: a backslash, `..;` or a second layer of escapes.
_ESCAPING = re.compile(r"/\.\.? *(/|;|$)|[\\%\x00-\x1f\x7f]")
_EVENT_END = re.compile(rb"\r?\n\r?\n")


@asynccontextmanager
async def lifespan(app: Starlette) -> AsyncIterator[None]:
    async with httpx2.AsyncClient(
        timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),
        limits=httpx2.Limits(max_connections=None),
        # One caller's cookies must not be kept for the next, nor a proxy in the environment be sent the calls.
        cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
        trust_env=False,
    ) as app.state.backends:
        yield


async def forward(scope: Scope, receive: Receive, send: Send) -> None:
    request = Request(scope, receive)
    proxy = site.proxy_at(site.config_of(request), site.path_of(request))
    if not proxy:
        raise HTTPException(404, "There is nothing here. MCP is at /mcp.")
    await admitted(request, gate.gateway(proxy.prefix))
    if "@" in urlsplit(proxy.target).netloc:
        addresses.require_tls(proxy.target, f"The target of /{proxy.prefix} has a login in it, so it")
    answer = await _send_to_backend(request, proxy)
    try:
        headers = _headers(request, proxy, answer)
        await StreamingResponse(_body(request, proxy, answer), answer.status_code, headers)(scope, receive, send)
    except httpx2.HTTPError:
        # The status has gone out. Left unfinished, the connection is cut, so half a reply cannot pass for a whole one.
        log.warning("The server behind /%s broke off its reply.", proxy.prefix)
    finally:
        with anyio.CancelScope(shield=True):
            await answer.aclose()


async def _send_to_backend(request: Request, proxy: Proxy) -> httpx2.Response:
    rest = site.path_of(request).removeprefix(f"/{proxy.prefix}")
    if _ESCAPING.search(rest):
        raise HTTPException(400, "A gateway path cannot have dot segments, backslashes or double escapes.")
    url = proxy.target.rstrip("/") + quote(rest) if rest else proxy.target
    if query := request.scope["query_string"]:
        url += "?" + quote(query, safe="%&=+/:,;@")
    headers = [(name, value) for name, value in request.headers.raw if _is_forwarded(name, _SENT)]
    backends: httpx2.AsyncClient = request.app.state.backends
    outgoing = backends.build_request(request.method, url, headers=headers, content=await request.body())
    try:
        with anyio.fail_after(ANSWER_SECONDS):
            return await backends.send(outgoing, stream=True)
    except (httpx2.HTTPError, TimeoutError) as error:
        raise _bad_gateway(proxy, f"does not answer ({type(error).__name__})") from None


def _headers(request: Request, proxy: Proxy, answer: httpx2.Response) -> Mapping[str, str]:
    if answer.status_code == 401:
        # Passed on, it would send the client round our own login for ever.
        raise _bad_gateway(proxy, "wants a login of its own")
    forwarded = [(name, value) for name, value in answer.headers.raw if _is_forwarded(name, _RETURNED)]
    headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in forwarded} | _ADDED
    if answer.has_redirect_location:
        if not (location := _public_path(request, proxy, answer, answer.headers["location"])):
            raise _bad_gateway(proxy, "redirects away from its target")
        headers["Location"] = location
    return headers


async def _body(request: Request, proxy: Proxy, answer: httpx2.Response) -> AsyncIterator[bytes]:
    chunks: AsyncIterator[bytes] = answer.aiter_bytes()
    is_stream = answer.headers.get("content-type", "").startswith("text/event-stream")
    if is_stream and request.method == "GET":
        chunks = _with_endpoint_rerouted(request, proxy, answer, chunks)
    # A stream can outlive its credential. It then ends, and the client's next request gets the refusal.
    with suppress(HTTPException, RecallError):
        async for chunk in chunks:
            if is_stream:
                await admitted(request, gate.gateway(proxy.prefix))
            yield chunk


async def _with_endpoint_rerouted(
    request: Request, proxy: Proxy, answer: httpx2.Response, chunks: AsyncIterator[bytes]
) -> AsyncIterator[bytes]:
    """Rewrite the address for messages that a legacy SSE server begins with, so that it leads through the gateway."""
    start = b""
    while len(start) < 4096 and not _EVENT_END.search(start) and (chunk := await anext(chunks, None)) is not None:
        start += chunk
    if found := re.search(rb"(?m)^event: ?endpoint\r?\ndata: ?([!-~]+)", start):
        named = found[1].decode()
        already_public = addresses.below(named, _mount(request, proxy)) is not None
        path = named if already_public else _public_path(request, proxy, answer, named) or named
        start = start[: found.start(1)] + path.encode() + start[found.end(1) :]
    yield start
    async for chunk in chunks:
        yield chunk


def _public_path(request: Request, proxy: Proxy, answer: httpx2.Response, reference: str) -> str | None:
    """The path by which a client reaches an address that the backend names. None if it is not under the target."""
    if not addresses.split(reference):
        return None
    url = urljoin(str(answer.url), reference)
    parts = urlsplit(url)
    rest = addresses.below(parts.path, urlsplit(proxy.target).path.rstrip("/"))
    if rest is None or addresses.origin(url) != addresses.origin(proxy.target):
        return None
    return _mount(request, proxy) + rest + (f"?{parts.query}" if parts.query else "")


def _mount(request: Request, proxy: Proxy) -> str:
    return f"{request.scope['root_path']}/{proxy.prefix}"


def _is_forwarded(name: bytes, allowed: frozenset[str]) -> bool:
    lower = name.decode("latin-1").lower()
    return lower in allowed or lower.startswith("mcp-")


def _bad_gateway(proxy: Proxy, cause: str) -> HTTPException:
    words = f"The server behind /{proxy.prefix} {cause}. The owner should check it, and its target in mcpProxies."
    log.warning("%s", words)
    return HTTPException(502, words)
