"""The environment variables of the client that is being served. One server serves many, each with its own."""

import os
from contextvars import ContextVar

SECRET = "RECALL_SECRET"
HANDED_OVER = (SECRET, "ROHLIK_TOTP_SECRET", "CLAUDE_CODE_SESSION_ID", "CODEX_SESSION_ID", "CLAUDE_PROJECT_DIR")

_client: ContextVar[dict[str, str] | None] = ContextVar("variables", default=None)
_secrets: set[str] = set()


def to_hand_over() -> dict[str, str]:
    return {name: os.environ[name] for name in HANDED_OVER if name in os.environ}


def adopt(variables: dict[str, str]) -> None:
    """Use a client's variables in this thread and its tasks. One that the client lacks is then unset."""
    _client.set(variables)
    _secrets.add(variables.get(SECRET, ""))


def get(name: str) -> str | None:
    """Return one of `HANDED_OVER`."""
    variables = _client.get()
    return (os.environ if variables is None else variables).get(name)


def secrets_to_mask() -> list[str]:
    """List the secret of this process and of each client that it has served. Never use them to let anybody in."""
    return [os.environ.get(SECRET, ""), *_secrets.copy()]
