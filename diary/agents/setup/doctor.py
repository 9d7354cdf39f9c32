"""`recall doctor`: every check in turn. One that fails stops only those that depend on it."""

import gc
import os
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from datetime import timedelta
from functools import partial
from pathlib import Path

from diary.access.caller import OWNER
from diary.agents.secret import own_secret, saved_secret
from diary.agents.setup import catalog, daemon, desktop, exposure, inspection, ledger, level, probe, trials
from diary.agents.setup.checks import Check, State, examined
from diary.agents.setup.launch import Launch
from diary.clock import system_clock
from diary.config import ConfigFile
from diary.config.keys import Remote
from diary.errors import RecallError
from diary.files import make_private
from diary.health.sync import status, tokens, weather
from diary.home import Home
from diary.overview import checkup, indexing
from diary.startup import open_home
from diary.transfer.backup import taking
from diary.words import counted

OLD_BACKUP = timedelta(days=7)


def run(folder: Path, *, fix: bool) -> Iterator[Check]:
    gc.enable()
    config_file = ConfigFile(folder)
    yield (first := examined("config", partial(_config, config_file), fix=fix))
    if first.state == "fail":
        yield from _skipped("the config", "database", "model", "index", "sync", "server", "hook", "agents")
        yield examined("backups", partial(_backups, config_file, None), fix=False)
        yield examined("daemon", partial(_daemon, folder), fix=False)
        return
    config = config_file.current()
    launch = Launch.of(folder, config.remote)
    if config.remote:
        try:
            standing = level.remote(config.remote)
            yield examined("remote", partial(_remote, config.remote), fix=fix)
        except RecallError as error:
            standing = None
            yield Check("remote", "fail", str(error))
    else:
        standing = level.local(config, saved_secret())
    if own := desktop.saved(folder, config.remote):
        yield examined(catalog.DESKTOP, partial(_desktop_key, own), fix=fix)
    exposures = exposure.found(config_file, _projects(folder))
    standing = standing and level.despite(standing, exposures)
    usable = yield from _diary(config_file, fix=fix)
    # As on a server, which only other machines use.
    unneeded = bool(standing and not standing.works and not (config.remote or own_secret() or _has_agents(folder)))
    if unneeded and not exposures:
        yield Check("access", "skip", "No agent is here, so none needs a secret.")
    elif standing:
        yield examined("access", partial(_access, standing, folder), fix=fix)
    if unneeded and usable:
        yield examined("server", partial(trials.server, launch, "ok"), fix=fix)
        yield Check("hook", "skip", "No agent is here to run it.")
    elif config.remote or usable:
        # A refusal that the access check has already explained is no second failure.
        refused: State = "fail" if standing and standing.works else "warn"
        if not config.remote:
            yield examined("server", partial(trials.server, launch, refused), fix=fix)
        yield examined("hook", partial(trials.hook, launch, refused), fix=fix)
    else:
        yield from _skipped("the database", "server", "hook")
    yield examined("daemon", partial(_daemon, folder), fix=fix)
    yield from inspection.agents(launch, secret_hook=standing.secret_hook if standing else None, fix=fix)


def _diary(config_file: ConfigFile, *, fix: bool) -> Generator[Check, None, bool]:
    """Returns whether the database can be used."""
    config = config_file.current()
    if config.remote and not config_file.resolve(config.database_path).exists():
        yield Check("database", "skip", "There is none here. Run `recall doctor` on the server for its own.")
        return False
    yield (found := examined("database", partial(_database, config_file), fix=fix))
    if found.state == "fail":
        yield from _skipped("the database", "model", "index", "sync")
        yield examined("backups", partial(_backups, config_file, None), fix=False)
        return False
    looks: dict[str, Callable[[Home], Check]] = {
        "model": _model,
        "index": _index,
        "sync": _sync,
        "backups": partial(_backups, config_file),
    }
    with closing(Home.open(config_file.folder, system_clock)) as home:
        for name, look in looks.items():
            yield examined(name, partial(look, home), fix=fix)
    return True


def _has_agents(folder: Path) -> bool:
    try:
        return any(agent.installed for agent in catalog.agents().values()) or bool(ledger.read(folder).records)
    except RecallError:  # the agents' own check names it
        return True


def _projects(folder: Path) -> list[Path]:
    try:
        return ledger.read(folder).projects
    except RecallError:  # the agents' own check names it
        return []


def _skipped(broken: str, *names: str) -> Iterator[Check]:
    return (Check(name, "skip", f"Mend {broken} first.") for name in names)


def _config(config_file: ConfigFile) -> Check:
    config_file.prompt()
    exists = config_file.path.exists()
    return Check(
        "config", "ok", f"{config_file.path}." if exists else f"There is no {config_file.path}, so all is default."
    )


def _database(config_file: ConfigFile) -> Check:
    path = config_file.resolve(config_file.current().database_path)
    if existed := path.exists():
        checkup.require_sound(config_file)
    (Home.open if existed else open_home)(config_file.folder, system_clock).close()
    state = "passes the integrity check" if existed else "is new and empty"
    return Check("database", "ok", f"{path} {state}. SQLite {checkup.SQLITE_VERSION}.")


def _model(home: Home) -> Check:
    if not home.search.has_model_files():
        words = "It has not been downloaded, so search is by keyword only."
        return Check("model", "warn", words, home.search.require_model)
    home.search.require_model()
    return Check("model", "ok", "It loads.")


def _index(home: Home) -> Check:
    if indexing.has_gaps(home):
        return Check("index", "warn", "The keyword index is incomplete.", partial(_complete_index, home))
    if not home.search.model():
        return Check("index", "ok", "The keyword index is complete. Vectors wait for the model.")
    if waiting := home.search.backlog():
        words = f"{counted(waiting, 'passage')} cannot be found by meaning yet."
        return Check("index", "warn", words, partial(_complete_index, home))
    return Check("index", "ok", "It is complete.")


def _complete_index(home: Home) -> None:
    sum(indexing.fill(home))
    if home.search.model():
        sum(home.search.build())


def _sync(home: Home) -> Check:
    if notices := status.notices(home, OWNER):
        return Check("sync", "warn", " ".join(notices))
    set_up = {
        status.FITBIT: tokens.exist(home.config_file),
        status.WEATHER: weather.place(home, OWNER),
        status.SERVER: home.config.sync_server_url,
    }
    with home.db.read() as conn:
        ran = [each.service for each in status.load(conn)]
    if never := [name for name, is_set in set_up.items() if is_set and name not in ran]:
        return Check("sync", "warn", f"Set up, but never run: {', '.join(never)}. `recall health hourly` runs all.")
    return Check("sync", "ok", f"Up to date: {', '.join(ran)}.") if ran else Check("sync", "skip", "None is set up.")


def _backups(config_file: ConfigFile, home: Home | None) -> Check:
    found, take = taking.listed(config_file), partial(taking.take, home, OWNER) if home else None
    if not found:
        return Check("backups", "warn", "There is none yet.", take)
    words = f"{counted(len(found), 'snapshot')}, the newest of {found[0].at:%Y-%m-%d}."
    return (
        Check("backups", "warn", words, take)
        if system_clock() - found[0].at > OLD_BACKUP
        else Check("backups", "ok", words)
    )


def _remote(remote: Remote) -> Check:
    tools = probe.access(remote).tools
    return Check(
        "remote", "ok", f"{remote.url} takes the key, and has {counted(len(tools), 'tool')}: {', '.join(tools)}."
    )


def _desktop_key(own: Remote) -> Check:
    if probe.access(own).privileged:
        return Check(catalog.DESKTOP, "ok", f"{own.url} takes its key as the owner's.")
    return Check(catalog.DESKTOP, "fail", f"{own.url} does not take its key as the owner's. {desktop.HOW_TO_CONNECT}")


def _access(standing: level.Standing, folder: Path) -> Check:
    secret, words = level.secret_path(), " ".join(filter(None, [standing.summary, standing.advice]))
    if not standing.works:
        # A diary that no agent is wired to needs no secret for them.
        return Check("access", "fail" if ledger.read(folder).records else "warn", words)
    if standing.exposed:
        return Check("access", "warn", words)
    if secret.exists() and os.name != "nt" and secret.stat().st_mode & 0o077:
        return Check("access", "warn", f"Other users can read {secret}.", partial(make_private, secret))
    return Check("access", "ok", words)


def _daemon(folder: Path) -> Check:
    if not (service := daemon.installed(folder)):
        return Check("daemon", "skip", "It is not installed.")
    if service.answers():
        return Check("daemon", "ok", f"It answers at {service.url}.")
    words = f"It does not answer at {service.url}. {service.manager.log(folder)} says why."
    return Check("daemon", "fail", words, partial(daemon.start, service, folder))
