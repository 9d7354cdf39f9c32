"""The command line's root, and how it ends when something goes wrong."""

import logging
import sys
from importlib.metadata import version as installed_version
from typing import Annotated

import typer

from diary.cli import (
    access,
    activity,
    backup,
    cycle,
    demo,
    exporting,
    health,
    health_sync,
    hook,
    importing,
    indexing,
    keys,
    memory,
    migraine,
    oauth,
    purge,
    reading,
    rohlik,
    serve,
    setup,
    transcripts,
    trash,
    web,
    writing,
)
from diary.cli.bookkeeping import Root
from diary.cli.terminal import say
from diary.errors import BadInput, RecallError, of_system

app = typer.Typer(
    name="recall",
    cls=Root,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(serve.serve)
app.command()(writing.write)
app.command()(reading.search)
app.command()(reading.day)
app.command()(writing.restrict)
app.command("import")(importing.import_)
app.command()(exporting.export)
app.command()(indexing.reindex)
app.command()(purge.purge)
app.command()(activity.activity)
app.command()(backup.restore)
app.command()(backup.repair)
app.add_typer(backup.app, name="backup")
app.add_typer(trash.app, name="trash")
app.add_typer(web.app)
app.add_typer(demo.app)
app.add_typer(setup.app)
app.add_typer(memory.app, name="memory")
app.add_typer(transcripts.app, name="transcripts")
app.add_typer(access.secret, name="secret")
app.add_typer(access.scope, name="scope")
app.add_typer(keys.key, name="key")
app.add_typer(oauth.oauth, name="oauth")
app.add_typer(hook.hook, name="hook")
app.add_typer(health.app, name="health")
app.add_typer(health_sync.fitbit, name="fitbit")
app.add_typer(health_sync.weather, name="weather")
app.add_typer(cycle.app, name="cycle")
app.add_typer(migraine.app, name="migraine")
app.add_typer(rohlik.rohlik, name="rohlik")


@app.callback(invoke_without_command=True)
def root(
    ctx: typer.Context,
    http: serve.Http = False,
    host: serve.Host = None,
    port: serve.Port = None,
    require_auth: serve.RequireAuth = False,
    no_auth: serve.NoAuth = False,
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    """A diary that you talk to through Claude and other MCP clients. With no command, it serves MCP over stdio."""
    if version:
        say(f"recall {installed_version('recall-diary')}")
        raise typer.Exit
    if ctx.invoked_subcommand is None:
        serve.serve(http, host, port, require_auth, no_auth)
    elif http or require_auth or no_auth or (host, port) != (None, None):
        raise BadInput("The server's options go after `recall serve`, or with no command.")


def run() -> None:
    logging.basicConfig(level=logging.WARNING, format="recall: %(message)s")
    try:
        app(prog_name="recall")
    except RecallError as error:
        say(f"recall: {error}", err=True)
        sys.exit(1)
    except OSError as error:
        say(f"recall: {of_system(error)}", err=True)
        sys.exit(1)
