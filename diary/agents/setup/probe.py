"""Asks a Recall server over HTTP what an agent would get from it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import requests

from diary import addresses
from diary.agents.setup.launch import headers
from diary.config import Remote
from diary.errors import BadInput, RecallError, Refused, quoted
from diary.words import one_line
from integrations.retrying import json_object

SECONDS = 20
# A day that holds no entry, so that checking a level fetches nobody's writing.
_NO_ENTRIES = {"action": "list", "since": "1900-01-01", "until": "1900-01-01"}


@dataclass(frozen=True)
class Access:
    tools: list[str]
    refusal: str | None
    """Why a call gets no level."""
    privileged: bool
    """Whether the credentials would open everything to a client that does not lower itself."""


def remote_of(url: str, key: str) -> Remote:
    """Check an address and a key. The address may end in /mcp, as the one that MCP clients are given does."""
    try:
        base = addresses.base_url(url.strip().rstrip("/").removesuffix("/mcp"))
    except ValueError as error:
        raise BadInput(f"--url {error}.") from None
    if not key or not all("!" <= character <= "~" for character in key):
        raise BadInput("That is not an API key. Copy it again: it starts with recall_.")
    return Remote(url=base, key=key)


def level_probe(tools: list[str]) -> tuple[str, dict[str, str]] | None:
    """Choose a tool call that changes nothing, and that any level may make."""
    if "diary_search" in tools:
        return "diary_search", _NO_ENTRIES
    return ("memory_search", {"query": "recall setup"}) if "memory_search" in tools else None


def access(remote: Remote, secret: str | None = None) -> Access:
    """Find what the credentials open. It raises if the server cannot be reached, is not Recall, or refuses the key."""
    lowered, own = headers(remote.key), {"secret": secret} if secret else {}
    tools = [str(tool.get("name")) for tool in _objects(ask(remote, lowered, "tools/list", {}), "tools")]
    if not (probe := level_probe(tools)):
        raise RecallError(f"{remote.url} offers neither Recall's diary nor its memory. Check the address.")
    name, arguments = probe

    def refusal(sent: dict[str, str], **more: str) -> str | None:
        words, failed = _call(remote, sent, name, arguments | own | more)
        return one_line(words, 300) if failed else None

    if why := refusal(lowered):
        return Access(tools, why, False)
    privileged = refusal({"Authorization": lowered["Authorization"]}, scope="*") is None
    if privileged and refusal(lowered, scope="*") is None:
        raise Refused(
            f"{remote.url} would show agents everything. Upgrade Recall there, or use a key made with --level coding."
        )
    return Access(tools, None, privileged)


def call(remote: Remote, secret: str, tool: str, **arguments: object) -> str:
    """Call a tool as an agent on this machine would, and return its reply."""
    words, failed = _call(remote, headers(remote.key), tool, arguments | {"secret": secret or None})
    if failed:
        raise Refused(f"On {remote.url}: {words}")
    return f"On {remote.url}: {words}"


def ask(
    remote: Remote, sent: dict[str, str], method: str, params: dict[str, Any], seconds: int = SECONDS
) -> dict[str, Any]:
    """Send one MCP request with the headers `sent`, and return its result."""
    addresses.require_tls(remote.url, "The server's address")
    try:
        with requests.Session() as session:
            # Without an auth of its own, a session lets ~/.netrc replace the Authorization header.
            session.auth = lambda request: request
            response = session.post(
                f"{remote.url}/mcp",
                json={"jsonrpc": "2.0", "id": 1, "method": method, "params": params},
                headers=sent | {"Accept": "application/json, text/event-stream"},
                timeout=seconds,
                allow_redirects=False,
            )
    except requests.exceptions.SSLError:
        raise RecallError(
            f"{remote.url} has no certificate that this machine trusts. Check that the server has one for that name, "
            "and that its port speaks https."
        ) from None
    except requests.RequestException as error:
        raise RecallError(
            f"Cannot reach {remote.url} ({type(error).__name__}). Check the address, and that the server is running."
        ) from None
    reply = json_object(response) or {}
    if isinstance(result := reply.get("result"), dict):
        return result
    cause = one_line(str(reply.get("error_description") or ""), 300)
    if response.status_code in (401, 403) and cause:
        raise Refused(f"{remote.url} refuses the key. {cause}")
    if response.is_redirect:
        cause = f"It redirects to {quoted(response.headers['location'])}: give the final address."
    raise RecallError(
        f"{remote.url} answered {response.status_code}, not as Recall does. {cause or 'Check the address.'}"
    )


def _call(remote: Remote, sent: dict[str, str], tool: str, arguments: Mapping[str, object]) -> tuple[str, bool]:
    result = ask(remote, sent, "tools/call", {"name": tool, "arguments": arguments})
    return " ".join(str(block.get("text")) for block in _objects(result, "content")), bool(result.get("isError"))


def _objects(result: dict[str, Any], name: str) -> list[dict[str, Any]]:
    found = result.get(name)
    return [each for each in found if isinstance(each, dict)] if isinstance(found, list) else []
