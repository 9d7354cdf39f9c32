"""The server's public address, and the rules for the addresses that a config names."""

import ipaddress
import re
from urllib.parse import SplitResult, urlsplit

from diary.errors import ConfigError

# Where the server and the pages are, unless told otherwise.
HOST, PORT = "127.0.0.1", 3000
# The first segment of every route that Recall has, or keeps for itself.
OWN_SEGMENTS = frozenset("mcp sse message health oauth authorize token register revoke app api".split())
# A client of /mcp that sends it is never above the coding level, whatever its key or secret.
CODING_HEADER = "X-Recall-Coding"

_SEGMENTS = re.compile(r"(/[A-Za-z0-9_~-][A-Za-z0-9._~-]*)*")
_DEFAULT_PORTS = {"http": 80, "https": 443}


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def split(url: str) -> SplitResult | None:
    """Parse a URL, or return None if programs could read it differently, as browsers do a backslash."""
    if not re.fullmatch(r"[!-\[\]-~]+", url):
        return None
    try:
        parts = urlsplit(url)
        parts.port  # noqa: B018 (raises if it is not a port number)
    except ValueError:
        return None
    return parts


def origin(url: str) -> str | None:
    """Return the scheme, host and port as a browser spells them, or None if `url` is not a web address."""
    parts = split(url)
    if not parts or parts.scheme not in _DEFAULT_PORTS or not re.fullmatch(r"[\w.:-]+", parts.hostname or ""):
        return None
    host = f"[{parts.hostname}]" if ":" in str(parts.hostname) else parts.hostname
    port = "" if parts.port in (None, _DEFAULT_PORTS[parts.scheme]) else f":{parts.port}"
    return f"{parts.scheme}://{host}{port}"


def require_tls(url: str, setting: str) -> None:
    """Refuse an address to which a credential would cross a network in the clear.

    It is called where the address is used, so that a config with such an address still opens the diary.
    """
    parts = split(url)
    if not (url.lower().startswith("https://") or (parts and parts.scheme == "http" and is_loopback(parts.hostname))):
        raise ConfigError(
            f"{setting} must start with https://, or a password or key would travel in the clear. "
            "Plain http is only for loopback, such as a tunnel at http://127.0.0.1:3000. Nothing was sent."
        )


def below(path: str, prefix: str) -> str | None:
    """Return what follows `prefix` in `path`, by whole segments, or None if `path` lies elsewhere."""
    return path.removeprefix(prefix) if path == prefix or path.startswith(f"{prefix}/") else None


def base_url(value: str) -> str:
    """Check and normalise a server's public address. Clients compare issuers as exact strings."""
    start = origin(value)
    if not start or set(value) & set("?#@") or not _SEGMENTS.fullmatch(path := urlsplit(value).path.rstrip("/")):
        raise ValueError("must be an address such as https://diary.example.com or https://example.com/recall")
    return start + path


def proxy_prefix(value: str) -> str:
    prefix = value.strip("/")
    if not _SEGMENTS.fullmatch(f"/{prefix}"):
        raise ValueError("must be a path of letters, digits, - and _, such as my-mcp")
    if (first := prefix.split("/")[0].lower()) in OWN_SEGMENTS:
        raise ValueError(f"would shadow Recall's own /{first}; choose another")
    return prefix


def proxy_target(value: str) -> str:
    if not origin(value) or set(value) & set("?#"):
        raise ValueError("must be an address without a query, such as http://127.0.0.1:3001")
    return value


def check_prefixes(prefixes: list[str], base: str | None) -> None:
    """Refuse paths that overlap. Behind a proxy that strips the base URL's path, they could not be told apart."""
    paths = [f"/{prefix}" for prefix in prefixes] + [path for path in [urlsplit(base or "").path] if path]
    for index, path in enumerate(paths):
        for other in paths[:index]:
            if below(path, other) is not None or below(other, path) is not None:
                raise ValueError(f"the paths {other} and {path} of mcpProxies and oAuthBaseUrl overlap; change one")
