"""`recall serve` and `recall hook`."""

import gc
import os
import platform
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from diary.access.caller import OWNER
from diary.agents import hooks, listener, relay
from diary.agents.secret_hook import exported_secret, own_secret
from diary.cli.terminal import HOST, PORT, Host, Http, NoAuth, Port, RequireAuth, log_out_and_end, on_stop, opened, say
from diary.config import ConfigFile, Remote, home_folder
from diary.errors import BadInput, RecallError, Refused
from diary.home import Home

_M_ARENA_MAX = -8
# Coding agents can take over the entries in Claude Desktop's settings. The first is Desktop itself, which starts each
# server again for its Code and Cowork sessions.
_CODING_CLIENTS = ("local-agent-mode", "claude-code", "codex", "cursor", "visual studio code")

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
    _share_one_heap()
    if http and coding:
        raise BadInput("--coding is for the stdio server. Over HTTP, use a key made with `--level coding`.")
    if folder and not coding:
        raise BadInput("--folder is for a coding agent's server. Add --coding.")
    if owner and (http or coding):
        raise BadInput("--owner is for a chat client's stdio server, and goes with neither --http nor --coding.")
    if http:
        from diary.server import app
        from diary.web.routes import routes

        port = PORT if port is None else port
        with opened() as home, _serving(home):
            app.serve(home, routes(), host or HOST, port, require_auth=require_auth, no_auth=no_auth)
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


def _share_one_heap() -> None:
    """Make all threads use one glibc heap. Each would keep its own at its peak, and a busy server would grow."""
    if platform.libc_ver()[0] == "glibc":
        import ctypes

        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def _for_owner() -> None:
    from diary.mcp_tools import stdio

    client = "" if sys.stdin.isatty() else stdio.client_name().lower()
    coding = client.startswith(_CODING_CLIENTS) or "CLAUDE_PROJECT_DIR" in os.environ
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


def _queue(rule: str, request: dict[str, object]) -> None:
    relay.queue_rules(home_folder(), own_secret(), request, [rule], time.time_ns())


def _stdio(*, owner: bool = False, coding: bool = False, folder: str = "") -> None:
    from diary.background import begin_chores
    from diary.mcp_tools import stdio
    from diary.mcp_tools.server import server_for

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
        here = Path(os.environ.get("CLAUDE_PROJECT_DIR", ""))
        if coding:
            # With no project open, Cursor leaves its variable empty or as it stands.
            project = os.path.expanduser(folder)  # noqa: PTH111 (Path's raises for an unknown user)
            opened_in = Path(project) if os.path.isdir(project) else here  # noqa: PTH112
            server = server_for(home, own_secret, coding=True, folder=opened_in, queue=_queue)
        elif owner:
            # Like any command, the owner's asks for no secret: whoever can start it can read the database.
            server = server_for(home, None, OWNER, folder=here)
        else:
            server = server_for(home, exported_secret() or None, folder=here)
        stdio.run(server, partial(begin_chores, home))


@contextmanager
def _serving(home: Home) -> Iterator[None]:
    """Answer hooks meanwhile, and log out of outside services if a signal ends the process."""
    on_stop(partial(log_out_and_end, home=home))
    with listener.listening(home):
        yield
