"""`recall serve` and `recall hook`."""

import gc
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Annotated

import typer

from diary.agents import hooks
from diary.background import begin_chores, share_one_heap
from diary.cli.terminal import HOST, PORT, Host, Http, NoAuth, Port, RequireAuth, log_out_and_end, on_stop, opened, say
from diary.config import ConfigFile, Remote, home_folder
from diary.errors import BadInput, RecallError, Refused
from diary.home import Home
from diary.resident import window
from diary.resident.host import Role, Service, hosting

# Only for its help. A hook that an agent runs is dispatched in `__main__`, before any of this loads.
hook = typer.Typer(help="Hooks for coding agents to run.", no_args_is_help=True)

Coding = Annotated[
    bool,
    typer.Option("--coding", help="For a coding agent: use the hooks' secret, and never go above the coding level."),
]
Folder = Annotated[
    str, typer.Option("--folder", help="With --coding: the agent's project, if that is a folder. Default: this one.")
]
Owner = Annotated[bool, typer.Option("--owner", help="For your own chat client: act as the owner, with no secret.")]
Agent = Annotated[
    str | None,
    typer.Option(help="claude, codex, cursor or copilot: whose output to give. Default: told from the input."),
]


def serve(
    http: Http = False,
    host: Host = None,
    port: Port = None,
    require_auth: RequireAuth = False,
    no_auth: NoAuth = False,
    coding: Coding = False,
    folder: Folder = "",
    owner: Owner = False,
) -> None:
    """Serve MCP over stdio, where a call without a secret uses $RECALL_SECRET, or over HTTP."""
    on_stop(log_out_and_end)
    share_one_heap()
    if http and coding:
        raise BadInput("--coding is for the stdio server. Over HTTP, use a key made with `--level coding`.")
    if folder and not coding:
        raise BadInput("--folder is for a coding agent's server. Add --coding.")
    if owner and (http or coding):
        raise BadInput("--owner is for a chat client's stdio server, and goes with neither --http nor --coding.")
    if http:
        from diary.cli.resident import SERVICES
        from diary.server import app
        from diary.web.routes import routes

        port = PORT if port is None else port
        with opened() as home:
            on_stop(partial(log_out_and_end, home=home))
            meanwhile = _serving(home, "http", SERVICES)
            app.serve(home, routes(), host or HOST, port, meanwhile, require_auth=require_auth, no_auth=no_auth)
    elif require_auth or no_auth or (host, port) != (None, None):
        raise BadInput("--host, --port, --require-auth and --no-auth are for the HTTP server. Add --http.")
    elif owner:
        _for_owner()
    else:
        _stdio(coding=coding, folder=folder)


@hook.command("pre-tool")
def pre_tool(
    server: Annotated[
        list[str] | None,
        typer.Option(help="Recall's name in the agent, if not recall or claude_ai_Recall. May be repeated."),
    ] = None,
) -> None:
    """Claude Code's PreToolUse hook: add the secret in $RECALL_SECRET or ~/.recall-secret to Recall's calls."""
    raise typer.Exit(hooks.run("pre-tool", [f"--server={name}" for name in server or []]))


@hook.command("end", help="The SessionEnd hook: note that the agent session is over.")
@hook.command(
    "prompt", help="The UserPromptSubmit hook: learn the prompt's corrections, and add the memories that it is about."
)
@hook.command("start", help="The SessionStart hook: add the workspace's context pack, after a scan if one is due.")
def session_hook(ctx: typer.Context, agent: Agent = None) -> None:
    raise typer.Exit(hooks.run(str(ctx.info_name), ["--agent", agent] if agent else []))


def _for_owner() -> None:
    from diary.mcp_tools import stdio
    from diary.resident.serving import is_coding_agent

    client = "" if sys.stdin.isatty() else window.client_name(stdio.first_line())
    coding = is_coding_agent(client)
    if remote := ConfigFile(home_folder()).current().remote:
        _bridge(remote, coding=coding)
    else:
        _stdio(owner=not coding, coding=coding)


def _bridge(remote: Remote, *, coding: bool) -> None:
    from diary.agents import bridge
    from diary.agents.setup import desktop_key, launch
    from diary.mcp_tools import stdio

    gc.enable()
    if coding:
        headers = launch.headers(remote.key)
    elif own := desktop_key.saved(home_folder(), remote):
        headers = {"Authorization": f"Bearer {own.key}"}
    else:
        raise Refused(f"The diary is on {remote.url}, and no owner's key for it is saved. {desktop_key.HOW_TO_CONNECT}")
    stdio.run(bridge.server_for(remote, headers))


def _stdio(*, owner: bool = False, coding: bool = False, folder: str = "") -> None:
    from diary.mcp_tools import stdio
    from diary.resident.serving import server_of

    with ExitStack() as stack:
        try:
            home = stack.enter_context(opened())
        except RecallError as error:
            # Codex does not start without this server, and a diary in trouble must not stop the person's work.
            if coding and not sys.stdin.isatty():
                stdio.serve_nothing(str(error))
            raise
        stack.enter_context(_serving(home))
        if sys.stdin.isatty():
            say("Waiting for an MCP client on stdin. Ctrl-C stops; `recall --help` lists the commands.", err=True)
        server = server_of(home, window.options(coding=coding, owner=owner, folder=folder), "")
        stdio.run(server, partial(begin_chores, home))


@contextmanager
def _serving(home: Home, role: Role = "window", services: Mapping[str, Service] = {}) -> Iterator[None]:
    """Hold the home's socket meanwhile. If a signal ends the process, send the guests on and log out first."""
    with hosting(home, role, services) as close:

        def end(number: int, frame: object) -> None:
            close()
            log_out_and_end(number, frame, home)

        on_stop(end)
        yield
