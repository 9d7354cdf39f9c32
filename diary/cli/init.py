"""`recall init`: from nothing to a private diary. Each step leaves alone what is settled, so it can run again."""

import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from diary import limits
from diary.access import secrets
from diary.access.caller import CODING, OWNER
from diary.agents.setup import catalog, run
from diary.agents.setup.manifest import read_manifest
from diary.backup.offsite import layout, state
from diary.cli.backup import NO_COPIES, set_up_folder
from diary.cli.setup import agents_secret, say_report
from diary.cli.terminal import opened, say
from diary.clock import machine_zone, zone_named
from diary.config import ConfigFile, home_folder, spelling
from diary.errors import BadInput, RecallError, of_system
from diary.health.sync import weather
from diary.home import Home
from diary.journal import listing
from diary.words import counted

_USES = {
    "guardian": "It opens everything. Give it to your own chat client, such as claude.ai, and never to a coding agent.",
    "coding": "It opens only what you do not restrict. It is for coding agents.",
}


def init(
    timezone: Annotated[
        str | None, typer.Option("--timezone", "--zone", help="Such as Europe/Prague. Default: this machine's.")
    ] = None,
    place: Annotated[
        str | None, typer.Option(help="For the weather: a town, which Open-Meteo looks up, or 50.08,14.42.")
    ] = None,
    with_secrets: Annotated[
        bool, typer.Option("--secrets/--no-secrets", help="Make the secrets that keep the diary private.")
    ] = True,
    agents: Annotated[
        bool | None, typer.Option("--agents/--no-agents", help="Connect the agents that are found. Default: yes.")
    ] = None,
    agent: Annotated[list[str] | None, typer.Option(help="Connect only this one. May be repeated.")] = None,
    backup: Annotated[
        str | None,
        typer.Option(
            "--backup",
            "--backup-folder",
            metavar="FOLDER",
            help="Keep encrypted copies there. The passphrase is asked for, or is $RECALL_BACKUP_PASSPHRASE.",
        ),
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Ask nothing, as without a terminal.")] = False,
) -> None:
    """Set up a private diary: its zone, place, secrets, agents and backup folder. It can run again."""
    config_file, asking = ConfigFile(home_folder()), sys.stdin.isatty() and not yes
    if remote := config_file.current().remote:
        raise BadInput(f"Your diary is on {remote.url}, so run this there. `recall setup --local` brings it back here.")
    if agent and agents is False:
        raise BadInput("--agent and --no-agents contradict each other. Give one.")
    # Refused before anything is made.
    limits.check_label(place or "", "place")
    catalog.places(agent or [], None)
    # Secrets made now would take the place of the diary's own, and its keys and logins would be revoked.
    if not (config_file.resolve(config_file.current().database_path).exists() or state.load(config_file)):
        if backup and layout.newest(Path(backup).expanduser()):
            raise BadInput(
                f"{backup} holds the copies of a diary, so nothing was made. `recall restore {backup}` brings it here. "
                "For a new diary, choose another folder."
            )
        if asking:
            say("This makes a new diary. To bring one back, press Ctrl-C and run `recall restore FOLDER`.", dim=True)
    _set_zone(config_file, timezone, asking)
    with opened() as home:
        say(f"The diary is in {config_file.folder}, and its time zone is {home.home_zone().key}.")
        problems = _attempt(partial(_set_place, home, place, asking))
        coding_secret = _set_secrets(home, with_secrets)
        problems += _attempt(partial(_connect, home, agents, agent or [], coding_secret, asking))
        problems += _attempt(partial(_set_backup, home, backup, asking))
    if problems:
        raise RecallError("\nrecall: ".join([*problems, "The rest is done. Mend that, and run this again."]))
    say('\nReady. Try `recall write "Started a diary."` or `recall web`.', bold=True)


def _attempt(step: Callable[[], None]) -> list[str]:
    """Run a step that the others do not need, and return its problem, so that the diary is made private anyway."""
    try:
        step()
    except (RecallError, OSError) as error:
        return [str(error) if isinstance(error, RecallError) else of_system(error)]
    return []


def _ask(question: str, default: str, use: Callable[[str], None]) -> None:
    """Ask until `use` takes the answer, or the answer is empty."""
    while answer := typer.prompt(question, default, show_default=bool(default)).strip():
        try:
            return use(answer)
        except BadInput as error:
            say(str(error), err=True)
        except OSError as error:
            say(of_system(error), err=True)
    return None


def _set_zone(config_file: ConfigFile, given: str | None, asking: bool) -> None:
    """Put the zone in the config before the database is made, which would otherwise record the machine's."""
    config = config_file.current()

    def save(name: str) -> None:
        if (zone := zone_named(name).key) != config.timezone:
            with config_file.edit() as data:
                data[spelling(data, "timezone")] = zone

    if given is not None:
        save(given)
    elif asking and not config.timezone and not config_file.resolve(config.database_path).exists():
        default = "UTC"
        with suppress(BadInput):
            default = machine_zone()
        _ask("Your time zone", default, save)


def _set_place(home: Home, given: str | None, asking: bool) -> None:
    def save(typed: str) -> None:
        chosen, *others = weather.set_place(home, OWNER, typed)
        say(f"The weather is that of {chosen.name}. `recall weather sync` fetches it.")
        for other in others:
            say(f"  For {other.name}, use --place={other.latitude:.2f},{other.longitude:.2f}", dim=True)

    if given:
        save(given)
    elif known := home.config.location:
        say(f"The weather is that of {known.latitude}, {known.longitude}.")
    elif asking:
        _ask("Your town or coordinates, for the weather from Open-Meteo (Enter skips)", "", save)


def _set_secrets(home: Home, wanted: bool) -> str:
    """Make and show the secrets that are missing, and return the coding secret if it is new."""
    missing, folder = secrets.missing(home.config_file), home.config_file.folder
    if not wanted and not home.gate.guarded(home.config):
        say("No secrets are set, so a client that you add by hand sees everything. `recall secret set` changes that.")
        return ""
    made = secrets.renew(home.config_file, home.db, missing) if wanted and missing else {}
    for name, secret in made.items():
        say(f"\n{name.capitalize()} secret: {secret}", bold=True)
        say(f"  {_USES[name]}")
    if made:
        say("\nA secret is shown only now, so put it in a password manager.", bold=True)
    say("The diary is private: a client without a secret is refused.")
    if shared := listing.count(home, CODING, listing.Selection()):
        say(f"Coding agents can read {counted(shared, 'unrestricted entry')}. `recall restrict` hides entries.")
    if "coding" in made and run.has_local_agents(folder):
        run.give_secret(folder, made["coding"])
    return made.get("coding", "")


def _connect(home: Home, wanted: bool | None, named: list[str], secret: str, asking: bool) -> None:
    folder = home.config_file.folder
    if wanted is None and not named:
        # Which agents are connected is an earlier answer, and stays.
        if connected := dict.fromkeys(catalog.agents()[place.agent].title for place in read_manifest(folder).places):
            return say(f"Connected: {', '.join(connected)}. `recall setup` adds others.")
        if not (found := [agent.title for agent in catalog.agents().values() if agent.installed]):
            return say("No agent was found. `recall setup` connects one later.")
        wanted = not asking or typer.confirm(f"\nConnect {', '.join(found)}?", default=True)
    if wanted is False:
        return None
    options = run.SetupOptions(named, secret=secret or agents_secret(folder, local=False, may_ask=asking))
    say()
    say_report(report := run.install(folder, options), folder, uninstall=False, dry_run=False)
    if problems := [each.problem for each in report.outcomes if each.problem]:
        raise RecallError(" ".join(problems))
    return None


def _set_backup(home: Home, given: str | None, asking: bool) -> None:
    known = state.load(home.config_file)
    say()
    if given and not (known and not known.problem and known.folder.resolve() == Path(given).expanduser().resolve()):
        set_up_folder(home, Path(given))
    elif known:
        say(known.problem or f"Encrypted copies go to {known.folder} each day.")
    elif asking:
        question = "A folder that you sync or mount, for encrypted backups (Enter skips)"
        _ask(question, "", lambda typed: set_up_folder(home, Path(typed)))
    if not state.load(home.config_file):
        say(NO_COPIES)
