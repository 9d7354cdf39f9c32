"""`recall hook`, for its help. A hook that an agent runs is dispatched in `__main__`, before any of this loads."""

from typing import Annotated

import typer

from diary.agents import hooks

hook = typer.Typer(help="Hooks for coding agents to run.", no_args_is_help=True)


@hook.command("pre-tool")
def pre_tool(
    server: Annotated[
        list[str] | None,
        typer.Option(help="Recall's name in the agent, if not recall or claude_ai_Recall. May be repeated."),
    ] = None,
) -> None:
    """Claude Code's PreToolUse hook: add the secret in $RECALL_SECRET or ~/.recall-secret to Recall's calls."""
    raise typer.Exit(hooks.run("pre-tool", [f"--server={name}" for name in server or []]))


Agent = Annotated[
    str | None,
    typer.Option(help="claude, codex, cursor or copilot: whose output to give. Default: told from the input."),
]


@hook.command()
def start(agent: Agent = None) -> None:
    """The SessionStart hook: add the workspace's context pack, after a scan if one is due."""
    _run("start", agent)


@hook.command()
def prompt(agent: Agent = None) -> None:
    """The UserPromptSubmit hook: learn the prompt's corrections, and add the memories that it is about."""
    _run("prompt", agent)


@hook.command()
def end(agent: Agent = None) -> None:
    """The SessionEnd hook: note that the agent session is over."""
    _run("end", agent)


def _run(name: str, agent: str | None) -> None:
    raise typer.Exit(hooks.run(name, ["--agent", agent] if agent else []))
