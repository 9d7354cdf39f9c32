"""`recall doctor`: every check in turn. One that fails stops only those that depend on it."""

import gc
import json
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import partial
from pathlib import Path
from typing import Literal, TextIO

import anyio
from mcp import Client, StdioServerParameters, types
from mcp.client.stdio import stdio_client

from diary import startup
from diary.access.caller import OWNER
from diary.agents.secret_hook import own_secret, saved_secret
from diary.agents.session_hooks import DEADLINE_SECONDS
from diary.agents.setup import catalog, daemon, desktop_key, level, probe, wiring
from diary.agents.setup.catalog import Place
from diary.agents.setup.documents import Document
from diary.agents.setup.launch import SERVE, Launch
from diary.agents.setup.manifest import edit_manifest, read_manifest
from diary.agents.setup.run import desktop_lacks_key, risk_of_kept
from diary.agents.setup.wiring import Wiring
from diary.backup import snapshot
from diary.backup.offsite import copies, layout, sandbox
from diary.backup.offsite import state as offsite_state
from diary.clock import system_clock
from diary.config import ConfigFile, Remote
from diary.errors import RecallError
from diary.files import make_private
from diary.health.sync import sources, status
from diary.home import Home
from diary.overview import indexing
from diary.startup import open_home
from diary.words import counted, minute, one_line

State = Literal["ok", "fixed", "warn", "fail", "skip"]

_PARTS = {"server": "The MCP entry", "hooks": "The hooks", "rules": "The rules block"}

SECONDS = 60

OLD_BACKUP = timedelta(days=7)


@dataclass(frozen=True)
class Check:
    name: str
    state: State
    detail: str
    repair: Callable[[], object] | None = None
    """Set only for a repair that loses nothing, and opens nothing that the owner had not opened."""


def server(launch: Launch, refused: State = "fail") -> Check:
    """Start the MCP server as an agent would, and call a tool. `refused` is the state if it turns the call down."""
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as errors:
        try:
            tools, refusal = anyio.run(_call_server, launch, errors)
        except Exception as error:  # the client wraps whatever went wrong in task groups
            errors.seek(0)
            return Check("server", "fail", f"It did not start: {_last_line(errors.read()) or type(error).__name__}")
    detail = f"It started, with {counted(len(tools), 'tool')}: {', '.join(tools)}."
    if refusal and refused != "ok":
        return Check("server", refused, f"{detail} An agent's call got: {refusal}")
    return Check("server", "ok", detail)


def hook(launch: Launch, refused: State = "fail") -> Check:
    """Run the start hook in an empty folder, so that it scans no repo. A hook exits with 0, and reports on stderr."""
    began = time.monotonic()
    with tempfile.TemporaryDirectory() as empty:
        event = {"hook_event_name": "SessionStart", "source": "startup", "session_id": "recall-doctor", "cwd": empty}
        try:
            done = subprocess.run(
                [launch.program, "hook", "start"],
                input=json.dumps(event),
                env=_environment(launch),
                cwd=empty,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=SECONDS,
            )
        except subprocess.TimeoutExpired:
            return Check("hook", "fail", f"`recall hook start` did not end in {SECONDS} seconds.")
    if done.returncode or done.stderr.strip():
        # On a busy machine a sound hook gives up too.
        state: State = "fail" if done.returncode else "warn" if time.monotonic() - began > DEADLINE_SECONDS else refused
        return Check("hook", state, f"`recall hook start` said: {_last_line(done.stderr) or done.returncode}")
    return Check("hook", "ok", "`recall hook start` ran.")


def run(folder: Path, *, fix: bool) -> Iterator[Check]:
    gc.enable()
    config_file = ConfigFile(folder)
    yield (first := _run_check("config", partial(_config, config_file), fix=fix))
    if first.state == "fail":
        yield from _skipped("the config", "database", "model", "index", "sync", "server", "hook", "agents")
        yield _run_check("backups", partial(_backups, config_file, None), fix=False)
        yield _run_check("daemon", partial(_daemon, folder), fix=False)
        return
    config = config_file.current()
    launch = Launch.of(folder, config.remote)
    if config.remote:
        try:
            access = level.remote(config.remote)
            yield _run_check("remote", partial(_remote, config.remote), fix=fix)
        except RecallError as error:
            access = None
            yield Check("remote", "fail", str(error))
    else:
        access = level.local(config, saved_secret())
    if own := desktop_key.saved(folder, config.remote):
        yield _run_check(catalog.DESKTOP, partial(_owner_key, own), fix=fix)
    try:
        manifest = read_manifest(folder)
        projects, has_agents = (
            manifest.projects,
            manifest.records or any(a.installed for a in catalog.agents().values()),
        )
    except RecallError:  # the agents' own check names it
        projects, has_agents = [], True
    exposures = level.exposures(config_file, projects)
    access = access and level.with_exposures(access, exposures)
    usable = yield from _diary(config_file, fix=fix)
    # As on a server, which only other machines use.
    unneeded = bool(access and not access.works and not (config.remote or own_secret() or has_agents))
    if unneeded and not exposures:
        yield Check("access", "skip", "No agent is here, so none needs a secret.")
    elif access:
        yield _run_check("access", partial(_access, access, folder), fix=fix)
    if unneeded and usable:
        yield _run_check("server", partial(server, launch, "ok"), fix=fix)
        yield Check("hook", "skip", "No agent is here to run it.")
    elif config.remote or usable:
        # A refusal that the access check has already explained is no second failure.
        refused: State = "fail" if access and access.works else "warn"
        if not config.remote:
            yield _run_check("server", partial(server, launch, refused), fix=fix)
        yield _run_check("hook", partial(hook, launch, refused), fix=fix)
    else:
        yield from _skipped("the database", "server", "hook")
    yield _run_check("daemon", partial(_daemon, folder), fix=fix)
    yield from _agents(launch, secret_hook=access.secret_hook if access else None, fix=fix)


def _run_check(name: str, check: Callable[[], Check], *, fix: bool) -> Check:
    """Run a check. With `fix`, repair what it finds and run it again, so that `fixed` is seen and not assumed."""
    try:
        found = check()
        if not (fix and found.repair):
            return found
        found.repair()
        after = check()
    except (RecallError, OSError) as error:
        return Check(name, "fail", f"{str(error).rstrip('.')}.")
    return replace(after, state="fixed") if after.state == "ok" else after


def _agents(launch: Launch, *, secret_hook: bool | None, fix: bool) -> Iterator[Check]:
    try:
        manifest = read_manifest(launch.folder)
    except RecallError as error:
        yield Check("agents", "fail", str(error))
        return
    has_key = bool(desktop_key.saved(launch.folder, launch.remote))
    dry, seen = Wiring(launch, manifest, dry_run=True, secret_hook=secret_hook, has_desktop_key=has_key), False
    for agent in catalog.agents().values():
        recorded = [place for place in manifest.places if place.agent == agent.name]
        # An agent or a project that has been removed since is not brought back.
        places = [place for place in recorded if (place.project.exists() if place.project else agent.installed)]
        if agent.installed and all(place.project for place in places):
            if any(dry.install(place).state != "added" for place in agent.places):
                places += agent.places
            elif not places:
                yield Check(
                    agent.name, "warn", f"Recall is not set up in it. `recall setup --agent {agent.name}` does that."
                )
        elif agent.installed:
            # Setup records only what it wrote, and so not an entry of the owner's that it kept.
            unrecorded = [place for place in agent.places if place not in places]
            places += [place for place in unrecorded if dry.install(place).state == "kept"]
        seen = seen or agent.installed or bool(places)
        for place in places:
            yield _run_check(agent.name, partial(_agent_file, dry, place, ours=place in recorded), fix=fix)
    if not seen:
        yield Check("agents", "skip", "None was found.")


def _agent_file(dry: Wiring, place: Place, *, ours: bool) -> Check:
    """Check that an agent's file holds what setup would write now."""
    # It is repaired only if this home's setup wrote there (`ours`), or a repair could open the diary to a new agent.
    outcome, where = dry.install(place), f"{_PARTS[place.part]} in {place.path}"
    if outcome.problem:
        return Check(place.agent, "fail", outcome.problem)
    if outcome.state == "absent" and dry.launch.remote:
        return Check(place.agent, "skip", desktop_lacks_key(dry.launch.remote))
    if outcome.state == "kept":
        risk = risk_of_kept(place.agent, dry.launch.remote)
        return Check(place.agent, "warn", f"{where}: yours, and it {risk}. See `recall setup --replace`.")
    if outcome.state == "unchanged":
        return Check(place.agent, "ok", f"{where}.")
    repair = partial(_rewire, dry, place) if ours else None
    other = "" if ours else f" `recall setup --agent {place.agent}` writes it for this diary."
    if gone := [program for program in wiring.programs(place, Document.read(place.path)) if not shutil.which(program)]:
        return Check(place.agent, "fail", f"{where}: {gone[0]} is no longer there.{other}", repair)
    fault = "missing" if outcome.state == "added" else "not what setup would write now"
    return Check(place.agent, "fail" if ours else "warn", f"{where}: {fault}.{other}", repair)


def _rewire(dry: Wiring, place: Place) -> None:
    with edit_manifest(dry.launch.folder) as manifest:
        if problem := replace(dry, manifest=manifest, dry_run=False).install(place).problem:
            raise RecallError(problem)


async def _call_server(launch: Launch, errors: TextIO) -> tuple[list[str], str | None]:
    start = StdioServerParameters(command=launch.program, args=list(SERVE), env=_environment(launch))
    with anyio.fail_after(SECONDS):
        async with Client(stdio_client(start, errlog=errors), mode="legacy") as client:
            tools = [tool.name for tool in (await client.list_tools()).tools]
            call = probe.level_probe(tools)
            result = await client.call_tool(*call) if call else None
    if result and result.is_error:
        return tools, " ".join(block.text for block in result.content if isinstance(block, types.TextContent))
    return tools, None


def _environment(launch: Launch) -> dict[str, str]:
    # A check should not begin a download that it then cuts short, nor leave a resident behind that cannot download.
    return os.environ | launch.environment | {"HF_HUB_OFFLINE": "1", "RECALL_RESIDENT": "off"}


def _last_line(text: str) -> str:
    return one_line("".join(text.strip().splitlines()[-1:]).removeprefix("recall: "), 300)


def _diary(config_file: ConfigFile, *, fix: bool) -> Generator[Check, None, bool]:
    """Check the database, model, index, syncs and backups. Returns whether the database can be used."""
    config = config_file.current()
    if config.remote and not config_file.resolve(config.database_path).exists():
        yield Check("database", "skip", "There is none here. Run `recall doctor` on the server for its own.")
        return False
    yield (found := _run_check("database", partial(_database, config_file), fix=fix))
    if found.state == "fail":
        yield from _skipped("the database", "model", "index", "sync")
        yield _run_check("backups", partial(_backups, config_file, None), fix=False)
        return False
    checks: dict[str, Callable[[Home], Check]] = {
        "model": _model,
        "index": _index,
        "sync": _sync,
        "backups": partial(_backups, config_file),
    }
    with closing(Home.open(config_file.folder, system_clock)) as home:
        for name, check in checks.items():
            yield _run_check(name, partial(check, home), fix=fix)
    return True


def _skipped(broken: str, *names: str) -> Iterator[Check]:
    return (Check(name, "skip", f"Mend {broken} first.") for name in names)


def _config(config_file: ConfigFile) -> Check:
    config_file.prompt()
    path = config_file.path
    return Check("config", "ok", f"{path}." if path.exists() else f"There is no {path}, so all is default.")


def _database(config_file: ConfigFile) -> Check:
    path = config_file.resolve(config_file.current().database_path)
    if existed := path.exists():
        startup.require_sound(config_file)
    (Home.open if existed else open_home)(config_file.folder, system_clock).close()
    state = "passes the integrity check" if existed else "is new and empty"
    return Check("database", "ok", f"{path} {state}. SQLite {startup.SQLITE_VERSION}.")


def _model(home: Home) -> Check:
    if not home.search.has_model_files():
        detail = "It has not been downloaded, so search is by keyword only."
        return Check("model", "warn", detail, home.search.require_model)
    home.search.require_model()
    return Check("model", "ok", "It loads.")


def _index(home: Home) -> Check:
    if indexing.has_gaps(home):
        return Check("index", "warn", "The keyword index is incomplete.", partial(_complete_index, home))
    if not home.search.model():
        return Check("index", "ok", "The keyword index is complete. Vectors wait for the model.")
    if waiting := home.search.backlog():
        detail = f"{counted(waiting, 'passage')} cannot be found by meaning yet."
        return Check("index", "warn", detail, partial(_complete_index, home))
    return Check("index", "ok", "It is complete.")


def _complete_index(home: Home) -> None:
    sum(indexing.fill(home))
    if home.search.model():
        sum(home.search.build())


def _sync(home: Home) -> Check:
    if home.config.remote and not home.config.sync_server_url:
        return Check("sync", "skip", "The server does that. Run `recall doctor` there.")
    if notices := status.notices(home, OWNER):
        return Check("sync", "warn", " ".join(notices))
    set_up = {state.source.name: state.in_use for state in sources.states(home, OWNER)}
    set_up[status.SERVER] = bool(home.config.sync_server_url)
    with home.db.read() as conn:
        ran = [each.service for each in status.load(conn, pushed=True)]
    if never := [name for name, is_set in set_up.items() if is_set and name not in ran]:
        return Check("sync", "warn", f"Set up, but never run: {', '.join(never)}. `recall health hourly` runs all.")
    return Check("sync", "ok", f"Up to date: {', '.join(ran)}.") if ran else Check("sync", "skip", "None is set up.")


def _backups(config_file: ConfigFile, home: Home | None) -> Check:
    """Check the snapshots, and then the encrypted copies. The worse of the two decides."""
    local = _snapshots(config_file, home)
    if not (known := copies.status(home, OWNER) if home else offsite_state.load(config_file)):
        return replace(local, detail=f"{local.detail} `recall backup setup FOLDER` keeps copies off this machine.")
    last = f"The last good encrypted copy is of {minute(known.copied_at.astimezone())}" if known.copied_at else ""
    detail = f"{local.detail} {last or 'No good encrypted copy is known'}, in {known.folder}."
    repair = partial(_back_up, home) if home else None
    if advice := sandbox.advice(config_file, known.folder):
        return Check("backups", "fail", f"{detail} {advice}")
    if problem := copies.fault(known) or known.problem:
        return Check("backups", "fail", f"{detail} {problem}", None if copies.folder_fault(known) else repair)
    if kept := layout.kept(known.folder):
        detail += f" {kept[0].name} may have much that the diary lacks, and stays while its {layout.KEEP} note does."
    is_behind = local.state != "ok" or known.is_overdue(system_clock())
    return Check("backups", "warn", detail, repair) if is_behind else Check("backups", "ok", detail)


def _back_up(home: Home) -> None:
    snapshot.take(home, OWNER)
    copies.make(home, OWNER)


def _snapshots(config_file: ConfigFile, home: Home | None) -> Check:
    found, take = snapshot.listed(config_file), partial(snapshot.take, home, OWNER) if home else None
    if not found:
        return Check("backups", "warn", "There is no snapshot yet.", take)
    detail = f"{counted(len(found), 'snapshot')}, the newest of {found[0].at:%Y-%m-%d}."
    is_old = system_clock() - found[0].at > OLD_BACKUP
    return Check("backups", "warn", detail, take) if is_old else Check("backups", "ok", detail)


def _remote(remote: Remote) -> Check:
    tools = probe.access(remote).tools
    return Check(
        "remote", "ok", f"{remote.url} takes the key, and has {counted(len(tools), 'tool')}: {', '.join(tools)}."
    )


def _owner_key(own: Remote) -> Check:
    if probe.access(own).privileged:
        return Check(catalog.DESKTOP, "ok", f"{own.url} takes its key as the owner's.")
    return Check(
        catalog.DESKTOP, "fail", f"{own.url} does not take its key as the owner's. {desktop_key.HOW_TO_CONNECT}"
    )


def _access(access: level.AgentAccess, folder: Path) -> Check:
    secret, detail = level.secret_path(), " ".join(filter(None, [access.summary, access.advice]))
    if not access.works:
        # A diary that no agent is wired to needs no secret for them.
        return Check("access", "fail" if read_manifest(folder).records else "warn", detail)
    if access.exposed:
        return Check("access", "warn", detail)
    if secret.exists() and os.name != "nt" and secret.stat().st_mode & 0o077:
        return Check("access", "warn", f"Other users can read {secret}.", partial(make_private, secret))
    return Check("access", "ok", detail)


def _daemon(folder: Path) -> Check:
    if not (service := daemon.installed(folder)):
        return Check("daemon", "skip", "It is not installed.")
    if service.answers():
        return Check("daemon", "ok", f"It answers at {service.url}.")
    detail = f"It does not answer at {service.url}. {service.manager.log(folder)} says why."
    return Check("daemon", "fail", detail, partial(daemon.start, service, folder))
