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
