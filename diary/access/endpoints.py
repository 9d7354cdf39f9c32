"""What a credential can be good for. An OAuth grant stores one of these names as its audience."""

from diary.access.gate import Gate

MCP = "mcp"
SSE = "sse"
API = "api"
SYNC = "sync"
"""The health-sync routes, which are all that a key of level `sync` reaches."""

RECALL = "recall"
"""The audience of a client that named no resource: Recall's own endpoints, and nothing behind the gateway."""
EVERY = "*"
"""The audience of a login adopted from the original."""

_GATEWAY = "gateway:"


def gateway(prefix: str) -> str:
    return _GATEWAY + prefix


def is_gateway(endpoint: str) -> bool:
    return endpoint.startswith(_GATEWAY)


def covers(audience: str, endpoint: str) -> bool:
    return audience in (endpoint, EVERY) or (audience == RECALL and not is_gateway(endpoint))


def owner_only(gate: Gate, endpoint: str) -> bool:
    """Whether a login needs the guardian secret too: a backend knows no levels, and others share the passphrase."""
    return is_gateway(endpoint) and gate.shared()


def label(audience: str) -> str:
    return {RECALL: "the diary", EVERY: "every endpoint"}.get(audience, f"/{audience.removeprefix(_GATEWAY)}")
