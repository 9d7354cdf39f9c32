"""What setup cannot do for the owner, in words."""

from collections.abc import Iterator
from pathlib import Path

from diary.agents.setup import catalog, desktop, servers
from diary.agents.setup.catalog import DESKTOP
from diary.agents.setup.launch import KEY_VARIABLE
from diary.agents.setup.wiring import Outcome
from diary.config.keys import Remote

SECRET_HOOK_REMOVED = (
    "The secret hook is taken out: setup's server does not need it, and Claude Code's transcripts keep what it adds. "
    "`recall secret set coding` replaces that secret. A claude.ai connector needs the hook added by hand."
)


def about_move(old: Remote | None, new: Remote | None, *, has_diary: bool = True) -> list[str]:
    if new and not old and has_diary:
        return ["The local diary can still be read, backed up and exported. `recall setup --local` lets it be written."]
    if old and not new:
        return [f"The local diary takes writes again. What was written on {old.url} stays there."]
    return []


def about_desktop(outcomes: list[Outcome]) -> list[str]:
    if any(each.place.agent == DESKTOP and each.wired for each in outcomes):
        return ["Claude Desktop is connected as you: it sees everything, and what you write there is restricted."]
    return []


def desktop_lacks_key(remote: Remote) -> str:
    return (
        "Claude Desktop is not connected, since with this key what you write there would be open to coding agents. "
        f"{desktop.HOW_TO_CONNECT} Or add {remote.url}/mcp in its settings as a custom connector, which needs a "
        "public HTTPS address and `recall oauth setup` on the server."
    )


def risk_of_kept(agent: str, remote: Remote | None) -> str:
    """What may be wrong with a `recall` server that the owner added by hand."""
    stale = f"may still use the diary on this machine, not {remote.url}, and " if remote else ""
    return stale + ("may not connect as you" if agent == DESKTOP else "may see more than the coding level")


def for_agents(outcomes: list[Outcome], remote: Remote | None, project: Path | None) -> Iterator[str]:
    titles = {name: agent.title for name, agent in catalog.agents().items()}
    changed = {(each.place.agent, each.place.part) for each in outcomes if each.state in ("added", "updated")}
    agents = {each.place.agent for each in outcomes}
    for each in outcomes:
        if each.state == "kept":
            yield (
                f"{titles[each.place.agent]} already has a server named recall that setup did not write, and it "
                f"{risk_of_kept(each.place.agent, remote)}. It was kept: --replace puts Recall's in its place until "
                "--uninstall."
            )
    if remote:
        yield from _for_remote(outcomes, remote)
    states = {each.state for each in outcomes if each.place.agent == DESKTOP}
    if remote and states & {"removed", "absent"}:
        yield desktop_lacks_key(remote)
    if "updated" in states:
        yield (
            "What Claude Desktop wrote while it had the coding level is open to coding agents. "
            "`recall restrict --since DATE` hides it."
        )
    if ("codex", "hooks") in changed:
        yield "Codex skips hooks until you trust them: open /hooks there."
    if ("cursor", "server") in changed and not project:
        yield "Cursor keeps a user's rules only in its settings. `recall setup --scope project` writes a project's."
    if project and "windsurf" in agents:
        yield "Windsurf has no server list in a project: also run `recall setup --agent windsurf`."
    if project and changed:
        yield "Agents ask you to approve a project's servers. The files hold this machine's paths, but no secret."
    if changed:
        yield "Restart the agents that are running. `recall doctor` checks it all."


def _for_remote(outcomes: list[Outcome], remote: Remote) -> Iterator[str]:
    wired = [each.place for each in outcomes if each.wired and each.place.agent != DESKTOP]
    if shared := ", ".join(str(place.path) for place in wired if servers.may_be_committed(place)):
        yield f"Set {KEY_VARIABLE} to the key where agents start. It is kept out of what may get committed: {shared}."
