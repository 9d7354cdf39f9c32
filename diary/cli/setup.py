"""`recall setup`, `doctor` and `daemon`."""

import os
import sys
from dataclasses import asdict
from itertools import chain, groupby
from pathlib import Path
from typing import Annotated, Literal

import typer

from diary.agents.secret_hook import exported_secret, saved_secret
from diary.agents.setup import catalog, daemon, level, manifest, probe, run
from diary.agents.setup.desktop_key import KEY_VARIABLE as DESKTOP_KEY_VARIABLE
from diary.agents.setup.desktop_key import saved as saved_desktop_key
from diary.agents.setup.launch import KEY_VARIABLE
from diary.agents.setup.run import Report
from diary.cli.terminal import PORT, AsJson, opened, say, say_json
from diary.config import ConfigFile, Remote, home_folder
from diary.errors import BadInput, RecallError
from diary.words import counted

service = typer.Typer(help="The HTTP server as a systemd user unit or a launchd agent.", no_args_is_help=True)

_AGENTS = "claude-code, claude-desktop, codex, cursor, copilot, opencode, windsurf or devin"


def setup(
    agent: Annotated[
        list[str] | None, typer.Option(help=f"Only this one, found or not: {_AGENTS}. May be repeated.")
    ] = None,
    scope: Annotated[
        Literal["user", "project"], typer.Option(help="Your own files, or those of the project in this folder.")
    ] = "user",
    url: Annotated[str | None, typer.Option(help="Use the diary on this server. Local writes then refuse.")] = None,
    key: Annotated[str | None, typer.Option(help="Its API key. Default: $RECALL_KEY, or a prompt.")] = None,
    desktop_key: Annotated[
        str | None, typer.Option(help="The owner's key there, for Claude Desktop. Default: $RECALL_DESKTOP_KEY.")
    ] = None,
    local: Annotated[bool, typer.Option("--local", help="Go back from a server to the local diary.")] = False,
    replace: Annotated[bool, typer.Option("--replace", help="Also replace a `recall` server added by hand.")] = False,
    uninstall: Annotated[bool, typer.Option("--uninstall", help="Take out what setup wrote.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what would change, and change nothing.")] = False,
    as_json: AsJson = False,
) -> None:
    """Wire Recall's tools, hooks and rules into coding agents at the coding level, and into Claude Desktop as you."""
    if (url is not None) + local + uninstall > 1:
        raise BadInput("Give only one of --url, --local and --uninstall.")
    if key is not None and url is None:
        raise BadInput("--key is for a server. Add its address as --url.")
    folder, project = home_folder(), Path.cwd() if scope == "project" else None
    if project and project == Path.home().resolve():
        raise BadInput("This is your home folder, whose files are the user's scope. Run it in a project's folder.")
    remote = None if url is None else _remote(url, key)
    secret = "" if uninstall or remote else agents_secret(folder, local=local, may_ask=not (dry_run or as_json))
    if desktop_key and (local or uninstall or not (remote or ConfigFile(folder).current().remote)):
        raise BadInput("--desktop-key is for a server. With the diary on this machine, Claude Desktop needs no key.")
    desktop_key = desktop_key or _desktop_key(folder, remote, may_ask=not (dry_run or as_json or agent or project))
    options = run.SetupOptions(agent or [], project, dry_run, replace, remote, local, secret, desktop_key.strip())
    report = (run.uninstall if uninstall else run.install)(folder, options)
    if as_json:
        files = [asdict(each.place) | {"state": each.state, "problem": each.problem} for each in report.outcomes]
        say_json({"dry_run": dry_run, "files": files, "summary": report.summary, "todo": report.todo})
    else:
        say_report(report, folder, uninstall=uninstall, dry_run=dry_run)
    if problems := [each.problem for each in report.outcomes if each.problem]:
        raise RecallError("\nrecall: ".join([*problems, "Mend that, and run this again."]))


def doctor(
    fix: Annotated[bool, typer.Option("--fix", help="Mend what is safe to: wiring, model, index and backup.")] = False,
    as_json: AsJson = False,
) -> None:
    """Check the config, database, model, index, syncs, backups and agents, start the server, and run a hook."""
    from diary.agents.setup import doctor as checks
    from diary.resident import checkup as resident

    found = []
    for check in chain(checks.run(home_folder(), fix=fix), [resident.check(home_folder())]):
        found.append(check)
        if not as_json:
            repair = " `recall doctor --fix` mends it." if check.repair and not fix else ""
            say(f"{check.state:<5}  {check.name:<14}  {check.detail}{repair}", bold=check.state == "fail")
    failed = [check.name for check in found if check.state == "fail"]
    if as_json:
        listed = [
            {"name": each.name, "state": each.state, "detail": each.detail, "fixable": bool(each.repair)}
            for each in found
        ]
        say_json({"ok": not failed, "checks": listed})
    if failed:
        raise RecallError(f"{counted(len(failed), 'check')} failed: {', '.join(dict.fromkeys(failed))}.")


@service.command("install")
def install_daemon(
    port: Annotated[int | None, typer.Option(min=1, max=65535, help=f"Default: as before, or {PORT}.")] = None,
) -> None:
    """Start the server on loopback, now and at each login. The first time, it makes a coding key and shows it once."""
    folder = home_folder()
    old = daemon.installed(folder)
    with opened() as home:
        planned = daemon.plan(home, port or (old.port if old else PORT))
        if key := daemon.first_key(home):
            say(f"Key for the daemon, at the coding level: {key}", bold=True)
            say("It is shown only now. Every HTTP client needs a key or a login; `recall key create` makes more.")
    daemon.start(planned, folder)
    say(f"Recall is serving {planned.url}/mcp, from {planned.manager.path()}.")
    if planned.manager.name == "systemd":
        say("It stops when you log out, unless you run `loginctl enable-linger`.")


@service.command("status")
def daemon_status(as_json: AsJson = False) -> None:
    """Say whether it is installed, running and answering. It fails if it is installed and does not answer."""
    found = daemon.installed(home_folder())
    running, answers = (found.manager.active(), found.answers()) if found else (False, False)
    if as_json:
        where = {"manager": found.manager.name, "file": found.manager.path(), "url": found.url} if found else {}
        say_json({"installed": bool(found), "running": running, "answers": answers, **where})
    elif not found:
        say("The daemon is not installed. `recall daemon install` does that.")
    elif running and answers:
        say(f"The daemon is running under {found.manager.name}, and answers at {found.url}.")
    if found and not (running and answers):
        state = f"is running, but does not answer at {found.url}" if running else "is installed, but not running"
        log = found.manager.log(home_folder())
        raise RecallError(f"The daemon {state}. {log} says why, and `recall daemon install` starts it again.")


@service.command("uninstall")
def uninstall_daemon() -> None:
    """Stop it and remove its file. The diary and the keys stay."""
    if found := daemon.installed(home_folder()):
        daemon.uninstall(found)
        say(f"The daemon is stopped, and {found.manager.path()} removed. Its key stays: see `recall key list`.")
    else:
        say("The daemon is not installed.")


def _remote(url: str, key: str | None) -> Remote:
    key = key or os.environ.get(KEY_VARIABLE)
    if not key:
        key = typer.prompt("API key", hide_input=True, err=True) if sys.stdin.isatty() else sys.stdin.readline(1000)
    if not key.strip():
        raise BadInput(f"--url needs the server's API key: give --key, set {KEY_VARIABLE}, or pipe it in.")
    return probe.remote_of(url, key.strip())


def _desktop_key(folder: Path, remote: Remote | None, *, may_ask: bool) -> str:
    key = os.environ.get(DESKTOP_KEY_VARIABLE, "")
    wanted = remote and catalog.agents()[catalog.DESKTOP].installed and not saved_desktop_key(folder, remote)
    if key or not (wanted and may_ask and sys.stdin.isatty()):
        return key
    return _ask_hidden("The owner's key, for Claude Desktop")


def agents_secret(folder: Path, *, local: bool, may_ask: bool) -> str:
    """Get the coding secret from the environment, or ask for it if the diary wants one and the hooks have none."""
    config, secret = ConfigFile(folder).current(), exported_secret()
    wanted = config.secret_hashes and (local or not config.remote)
    if not (wanted and may_ask and sys.stdin.isatty()) or secret or level.opens(config, saved_secret()):
        return secret
    while secret := _ask_hidden("The coding secret, or a scope's").strip():
        if level.opens(config, secret):
            break
        say("That is neither. The guardian secret is not for agents.", err=True)
    return secret


def _ask_hidden(question: str) -> str:
    return str(typer.prompt(f"{question} (Enter skips)", "", hide_input=True, show_default=False, err=True))


def say_report(report: Report, folder: Path, *, uninstall: bool, dry_run: bool) -> None:
    known, states = catalog.agents(), {each.state for each in report.outcomes}
    if dry_run:
        say("A dry run: this is what would happen. Nothing was changed.", bold=True)
    ordered = sorted(report.outcomes, key=lambda each: list(known).index(each.place.agent))
    for name, outcomes in groupby(ordered, lambda each: each.place.agent):
        say(known[name].title, bold=True)
        for each in outcomes:
            say(f"  {each.place.part:<6}  {each.state:<9}  {each.place.path}", dim=each.state == "unchanged")
    if not report.outcomes:
        say(
            "No agent holds anything of Recall's."
            if uninstall
            else f"No agent was found. --agent names one: {_AGENTS}."
        )
    say()
    for line in report.summary:
        say(line)
    if not dry_run and states & {"added", "updated", "removed"} and (folder / manifest.BACKUPS).exists():
        say(f"Each file as it was is in {folder / manifest.BACKUPS}.")
    if report.todo:
        say("\nLeft for you:", bold=True)
    for line in report.todo:
        say(f"- {line}")
