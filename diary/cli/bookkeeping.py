"""What goes with every command that opens the diary: its activity row, the daily backup, and word of a move."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import typer
from typer.core import TyperGroup

from diary.access import activity
from diary.access.caller import OWNER
from diary.home import Home
from diary.transfer.backup import daily

# A server's calls are recorded one by one, and reading the log is not worth a row in it.
_UNRECORDED = ("", "serve", "activity")
# A server sees to it in the background.
_WITHOUT_BACKUP = ("", "backup", "restore", "demo")
# On a machine whose diary is on a server, these work with that server or name it themselves.
_MINDING_THE_SERVER = (
    *("serve", "web", "fitbit", "weather", "health push", "health hourly"),
    *("memory list", "memory search", "memory show"),
)


_command = ContextVar("command", default="")


class Root(TyperGroup):
    """Notes the names of the command that is about to run, and never one of its arguments."""

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        names, group = [], self.commands
        for word in args:
            if word in group:
                names.append(word)
                group = getattr(group[word], "commands", {})
            elif word != "--":
                break
        outer = _command.set(" ".join(names))
        ctx.call_on_close(lambda: _command.reset(outer))
        return super().resolve_command(ctx, args)


@contextmanager
def kept(home: Home) -> Iterator[None]:
    command = _command.get()
    name, _, action = command.partition(" ")
    session = os.environ.get("CLAUDE_CODE_SESSION_ID") or os.environ.get("CODEX_SESSION_ID")
    name = "" if name in _UNRECORDED else name
    try:
        with activity.recording(home.db.path, home.clock(), "command", name, action or None, session=session) as visit:
            visit.caller = OWNER
            try:
                yield
            except typer.Exit as end:
                raise SystemExit(end.exit_code) from None
        # Or an old copy would pass for the diary, and a key that is revoked only here for one that is shut out.
        if (server := home.db.moved_to()) and command and not command.startswith(_MINDING_THE_SERVER):
            typer.echo(f"Your diary is on {server}. This used only the copy on this machine: run it there.", err=True)
    finally:
        if action == "hourly":
            # Whatever became of its steps, and in this process: a service manager would end one left behind.
            daily.try_daily(home)
        elif name not in _WITHOUT_BACKUP:
            daily.start_if_due(home)
