"""The command line's root: its commands, and how it ends when something goes wrong."""

import logging
import sys
from collections.abc import Iterator, Mapping
from functools import cache
from importlib.metadata import version as installed_version
from pkgutil import resolve_name
from typing import Annotated, Any

import typer
from typer.core import TyperGroup
from typer.main import get_group

from diary.cli.terminal import Host, Http, NoAuth, Port, RequireAuth, running_command, say
from diary.errors import BadInput, RecallError, of_system

# Each command's function or group in this package, and its line in `recall --help`.
COMMANDS = {
    "init": ("init:init", "Set up a private diary: zone, place, secrets, agents, backups."),
    "serve": ("serve:serve", "Serve MCP over stdio or HTTP."),
    "write": ("entries:write", "Write an entry."),
    "append": ("entries:append", "Add a paragraph to an entry."),
    "replace": ("entries:replace", "Change a part of an entry, such as a typo."),
    "attach": ("entries:attach", "Add photos or other files to an entry."),
    "redate": ("entries:redate", "Move an entry to another day or time."),
    "retag": ("entries:retag", "Rename a tag on every entry, or merge it into another."),
    "search": ("search:search", "Search by meaning and by keyword, best first."),
    "count": ("looking_back:count", "Count the entries and days with a word, name or tag."),
    "review": ("looking_back:review", "Sum up a week, a year or any other span."),
    "tags": ("looking_back:tags", "List the tags, with their numbers of entries."),
    "day": ("search:day", "Show a day's plans, summary, health and entries."),
    "remind": ("agenda:remind", "Put a reminder or an event on the agenda."),
    "agenda": ("agenda:app", "What is overdue and coming; tick off, cancel, or subscribe."),
    "facts": ("facts:app", "Facts about you and your people, over time."),
    "restrict": ("entries:restrict", "Hide entries or plans from everyone but you, or open them."),
    "import": ("import_export:import_", "Import a diary or health data."),
    "export": ("import_export:export", "Take your data out."),
    "reindex": ("search:reindex", "Complete the search index."),
    "purge": ("backup:purge", "Remove the diary, its backups and all else that Recall wrote."),
    "activity": ("activity:activity", "Show which client read or changed what, newest first."),
    "restore": ("backup:restore", "Put a backup in the diary's place."),
    "repair": ("backup:repair", "Mend a damaged database."),
    "backup": ("backup:app", "Take a verified snapshot, while servers run."),
    "trash": ("backup:trash_app", "Count what is in the trash, or empty it."),
    "web": ("web:web", "Open the diary in a browser, signed in as the owner."),
    "totp": ("web:totp", "Ask the owner for an authenticator code at sign-in."),
    "demo": ("web:demo", "Look around an invented year of diary and health."),
    "setup": ("setup:setup", "Wire Recall's tools, hooks and rules into coding agents."),
    "doctor": ("setup:doctor", "Check the config, database, model, syncs, backups and agents."),
    "daemon": ("setup:service", "The HTTP server as a systemd user unit or a launchd agent."),
    "memory": ("memory:app", "What coding agents remember: rules, commands, decisions."),
    "transcripts": ("transcripts:app", "Past coding work, read from agents' transcripts."),
    "secret": ("access:secret", "Secrets, which decide what each client sees."),
    "scope": ("access:scope", "Scopes: a space of their own for each collaborator."),
    "key": ("access:key", "API keys, which let a client in over HTTP."),
    "oauth": ("access:oauth", "The login for claude.ai and other OAuth clients."),
    "hook": ("serve:hook", "Hooks for coding agents to run."),
    "health": ("health:app", "Daily figures, your own metrics, insights and the hourly job."),
    "fitbit": ("health_sync:fitbit", "Fitbit data, from the Google Health API."),
    "weather": ("health_sync:weather", "Weather, from Open-Meteo."),
    "cycle": ("cycle:app", "Periods, phases and the next start."),
    "migraine": ("migraine:app", "Attacks, the forecast, and a page for the doctor."),
    "rohlik": ("rohlik:rohlik", "Groceries from Rohlik and its sibling shops."),
}


@cache
def load(name: str) -> Any:
    """Import a command's module, and build the command."""
    target = resolve_name(f"diary.cli.{COMMANDS[name][0]}")
    parent = typer.Typer(rich_markup_mode=None)
    if isinstance(target, typer.Typer):
        parent.add_typer(target, name=name)
    else:
        parent.command(name)(target)
    return get_group(parent).commands[name]


class _Commands(Mapping[str, Any]):
    def __getitem__(self, name: str) -> Any:
        return load(name)

    def __iter__(self) -> Iterator[str]:
        return iter(COMMANDS)

    def __len__(self) -> int:
        return len(COMMANDS)


class LazyRoot(TyperGroup):
    """Loads only the command that is asked for, so a command's module can import what it needs at its top."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(**settings)
        self.commands: Any = _Commands()

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        """Note the names of the command that is about to run, and never one of its arguments."""
        names, group = [], self.commands
        for word in args:
            if word in group:
                names.append(word)
                group = getattr(group[word], "commands", {})
            elif word != "--":
                break
        outer = running_command.set(" ".join(names))
        ctx.call_on_close(lambda: running_command.reset(outer))
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])


app = typer.Typer(
    name="recall",
    cls=LazyRoot,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


@app.callback(invoke_without_command=True)
def root(
    ctx: typer.Context,
    http: Http = False,
    host: Host = None,
    port: Port = None,
    require_auth: RequireAuth = False,
    no_auth: NoAuth = False,
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    """A diary that you talk to through Claude and other MCP clients. With no command, it serves MCP over stdio."""
    if version:
        say(f"recall {installed_version('recall-diary')}")
        raise typer.Exit
    if ctx.invoked_subcommand is None:
        resolve_name("diary.cli.serve:serve")(http, host, port, require_auth, no_auth)
    elif http or require_auth or no_auth or (host, port) != (None, None):
        raise BadInput("The server's options go after `recall serve`, or with no command.")


def run() -> None:
    logging.basicConfig(level=logging.WARNING, format="recall: %(message)s")
    try:
        app(prog_name="recall")
    except (RecallError, OSError) as error:
        say(f"recall: {error if isinstance(error, RecallError) else of_system(error)}", err=True)
        sys.exit(1)
