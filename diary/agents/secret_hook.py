"""Claude Code's PreToolUse hook, which adds the secret to a call so that the model need not know it."""

import os
import sys

# The secret that hooks act with.
FILE = "~/.recall-secret"

# As `claude mcp add recall` names the server, and as a claude.ai connector called Recall appears.
SERVERS = ("recall", "claude_ai_Recall")
# Not `diary_time`, which needs no secret, nor the grocery tools, which spend money.
TOOLS = ("diary", "diary_search", "diary_day", "diary_facts", "diary_show", "health", "memory", "memory_search")


def own_secret() -> str:
    """Return the secret from the environment, or else from its file. Empty if there is none."""
    return exported_secret() or saved_secret()


def exported_secret() -> str:
    return os.environ.get("RECALL_SECRET", "").strip()


def saved_secret() -> str:
    try:
        # Importing pathlib would take longer than the rest of the hook.
        with open(os.path.expanduser(FILE), "rb") as file:  # noqa: PTH111, PTH123
            return file.read().decode().lstrip("\ufeff").strip()
    except (OSError, UnicodeDecodeError):
        return ""


def answer(event: dict[str, object], servers: list[str]) -> dict[str, object] | None:
    ours = {f"mcp__{server}__{tool}".lower() for server in servers or SERVERS for tool in TOOLS}
    arguments = event.get("tool_input") or {}
    if str(event.get("tool_name")).lower() not in ours or not isinstance(arguments, dict):
        return None
    if not (secret := own_secret()):
        print(f"recall: No secret was added. Save yours in {FILE} as UTF-8, or set RECALL_SECRET.", file=sys.stderr)
        return None
    if secret.startswith("guardian_"):
        print("recall: The guardian secret is not added, since the agent's transcript would keep it.", file=sys.stderr)
        return None
    # With no permissionDecision, the call goes through the user's own permission rules: nothing is approved here.
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", "updatedInput": arguments | {"secret": secret}}}
