"""Installs and uninstalls Recall in agents' files, and says what is left for the owner to do."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from diary import addresses
from diary.access import keys
from diary.access.gate import sha256
from diary.agents.secret_hook import saved_secret
from diary.agents.setup import catalog, daemon, desktop_key, level, sections
from diary.agents.setup.catalog import DESKTOP
from diary.agents.setup.launch import KEY_VARIABLE, Launch
from diary.agents.setup.manifest import (
    BACKUPS,
    MANIFEST_FILE,
    Manifest,
    back_up,
    edit_manifest,
    read_manifest,
)
from diary.agents.setup.wiring import Outcome, Wiring
from diary.clock import system_clock
from diary.config import ConfigFile, Remote, spelling
from diary.errors import BadInput, ConfigError, RecallError
from diary.files import replace_text
from diary.home import Home

SECRET_HOOK_REMOVED = (
    "The secret hook is taken out: setup's server does not need it, and Claude Code's transcripts keep what it adds. "
    "`recall secret set coding` replaces that secret. A claude.ai connector needs the hook added by hand."
)


@dataclass(frozen=True)
class SetupOptions:
    agents: list[str]
    """Empty for all that are found."""
    project: Path | None = None
    dry_run: bool = False
    replace: bool = False
    remote: Remote | None = None
    local: bool = False
    secret: str = ""
    """A secret to save for the hooks, if they lack theirs."""
    desktop_key: str = ""


@dataclass(frozen=True)
class Report:
    outcomes: list[Outcome]
    summary: list[str]
    todo: list[str]


def desktop_lacks_key(remote: Remote) -> str:
    return (
        "Claude Desktop is not connected, since with this key what you write there would be open to coding agents. "
        f"{desktop_key.HOW_TO_CONNECT} Or add {remote.url}/mcp in its settings as a custom connector, which needs a "
        "public HTTPS address and `recall oauth setup` on the server."
    )


def risk_of_kept(agent: str, remote: Remote | None) -> str:
    """Say what may be wrong with a `recall` server that the owner added by hand."""
    stale = f"may still use the diary on this machine, not {remote.url}, and " if remote else ""
    return stale + ("may not connect as you" if agent == DESKTOP else "may see more than the coding level")


def install(folder: Path, options: SetupOptions) -> Report:
    config_file, places = ConfigFile(folder), catalog.places(options.agents, options.project)
    config = config_file.current()
    asked = options.remote and level.by_key_if_enough(options.remote)
    remote = None if options.local else asked or config.remote
    saved = saved_secret()
    secret = (
        options.secret if not remote and not level.opens(config, saved) and level.opens(config, options.secret) else ""
    )
    if asked:
        access = level.remote(asked)
        _refuse_own_server(config_file, asked)
    else:
        access = _access_at(remote) if remote else level.local(config, secret or saved)
    has_desktop = catalog.agents()[DESKTOP].installed or DESKTOP in options.agents or options.desktop_key
    owner_key = desktop_key.choose(folder, remote, options.desktop_key) if remote and has_desktop else None
    with edit_manifest(folder, dry_run=options.dry_run) as manifest:
        if remote != config.remote:
            # Every agent moves, in projects too, or some would go on with the other diary.
            known = (place for place in manifest.places if place.path.parent.exists())
            places = list(dict.fromkeys([*places, *known]))
            if not options.dry_run:
                _set_remote(config_file, remote)
        if secret and not options.dry_run:
            _save_secret(folder, manifest, secret)
        if not options.dry_run and (options.desktop_key or any(place.agent == DESKTOP for place in places)):
            desktop_key.save(folder, owner_key)
        launch = Launch.of(folder, remote)
        wiring = Wiring(launch, manifest, options.dry_run, access.secret_hook, options.replace, bool(owner_key))
        unhooked = wiring.remove_secret_hooks() if access.secret_hook is False else []
        by_place = {place: wiring.install(place) for place in places}
        by_place |= {each.place: each for each in unhooked if not by_place.get(each.place, each).problem}
    outcomes = list(by_place.values())
    wired = [each.place.path for each in outcomes if each.wired]
    access = level.with_exposures(access, level.exposures(config_file, manifest.projects, wired))
    has_diary = config_file.resolve(config.database_path).exists()
    summary = [access.summary]
    if any(each.place.agent == DESKTOP and each.wired for each in outcomes):
        summary.append(
            "Claude Desktop is connected as you: it sees everything, and what you write there is restricted."
        )
    summary += _about_move(config.remote, remote, has_diary=has_diary)
    if unhooked:
        summary.append(SECRET_HOOK_REMOVED)
    todo = [*filter(None, [access.advice]), *_todo(outcomes, remote, options.project)]
    return Report(outcomes, summary, todo)


def uninstall(folder: Path, options: SetupOptions) -> Report:
    """Take Recall out of the named agents, or of all. With the last go the server's address and the secret."""
    places = catalog.places(options.agents or list(catalog.agents()), options.project)
    names = {place.agent for place in places}
    with edit_manifest(folder, dry_run=options.dry_run) as manifest:
        known = [place for place in manifest.places if place.project == options.project and place.agent in names]
        outcomes = Wiring(Launch.of(folder), manifest, options.dry_run).uninstall(list(dict.fromkeys(known + places)))
        if DESKTOP in names and not options.dry_run:
            desktop_key.save(folder, None)
        # What was never ours is no failure of uninstalling, even in a broken file.
        outcomes = [each for each in outcomes if each.state == "removed" or (each.problem and each.place in known)]
        summary, left = [], manifest.places
        if not left and not options.agents and not options.project:
            summary = _remove_shared(folder, manifest, dry_run=options.dry_run)
    projects = sorted({str(place.project) for place in left if place.project and place.project != options.project})
    todo = [f"Recall is still set up in {path}: run this there with --scope project." for path in projects]
    return Report(outcomes, summary, todo)


def has_local_agents(folder: Path) -> bool:
    """Whether setup has connected a coding agent to the diary on this machine."""
    wired = any(place.agent != DESKTOP for place in read_manifest(folder).places)
    return wired and not ConfigFile(folder).current().remote


def give_secret(folder: Path, secret: str) -> None:
    """Save a new secret for the agents that were set up. Their server reads it, so no hook may hand it on."""
    with edit_manifest(folder) as manifest:
        Wiring(Launch.of(folder), manifest).remove_secret_hooks()
        _save_secret(folder, manifest, secret)


def listed(folder: Path) -> list[str]:
    """Describe all that setup and the daemon wrote, for erasing it. It needs neither the config nor the database."""
    manifest, service = read_manifest(folder), daemon.installed(folder)
    outcomes = Wiring(Launch.of(folder), manifest, dry_run=True).uninstall(manifest.places)
    lines = [f"Recall's {each.place.part} in {each.place.path}" for each in outcomes if each.state != "absent"]
    if service:
        lines.append(f"the {service.manager.name} service in {service.manager.path()}")
    if _holds_our_secret(manifest):
        lines.append(f"the hooks' secret in {level.secret_path()}")
    return lines


def in_home(folder: Path) -> list[Path]:
    """List the files that setup and the daemon keep in the home folder. `remove` leaves these."""
    own = (folder / name for name in (MANIFEST_FILE, desktop_key.FILE, "setup.lock", "daemon.log"))
    return [*own, *folder.glob(f"{BACKUPS}/*-*-*.bak")]


def remove(folder: Path) -> list[str]:
    """Remove all that `listed` names, and return the problems. It needs the backups in `folder`, so call it first."""
    problems = []
    try:
        if service := daemon.installed(folder):
            daemon.uninstall(service)
    except RecallError as error:
        problems.append(str(error))
    if (folder / MANIFEST_FILE).exists():
        with edit_manifest(folder) as manifest:
            outcomes = Wiring(Launch.of(folder), manifest).uninstall(manifest.places)
            if _holds_our_secret(manifest):
                level.secret_path().resolve().unlink()
            manifest.secret = None
        problems += [each.problem for each in outcomes if each.problem]
    return problems


def _about_move(old: Remote | None, new: Remote | None, *, has_diary: bool = True) -> list[str]:
    if new and not old and has_diary:
        return ["The local diary can still be read, backed up and exported. `recall setup --local` lets it be written."]
    if old and not new:
        return [f"The local diary takes writes again. What was written on {old.url} stays there."]
    return []


def _todo(outcomes: list[Outcome], remote: Remote | None, project: Path | None) -> Iterator[str]:
    titles = {name: agent.title for name, agent in catalog.agents().items()}
    changed = {(each.place.agent, each.place.part) for each in outcomes if each.state in ("added", "updated")}
    agents = {each.place.agent for each in outcomes}
    for each in outcomes:
        if each.state == "kept":
            yield (
                f"{titles[each.place.agent]} already has a server named recall that setup did not write, and it "
                f"{risk_of_kept(each.place.agent, remote)}. It was kept: --replace puts Recall's in its place until "
                "--uninstall."
            )
    wired = [each.place for each in outcomes if remote and each.wired and each.place.agent != DESKTOP]
    if shared := ", ".join(str(place.path) for place in wired if sections.may_be_committed(place)):
        yield f"Set {KEY_VARIABLE} to the key where agents start. It is kept out of what may get committed: {shared}."
    states = {each.state for each in outcomes if each.place.agent == DESKTOP}
    if remote and states & {"removed", "absent"}:
        yield desktop_lacks_key(remote)
    if "updated" in states:
        yield (
            "What Claude Desktop wrote while it had the coding level is open to coding agents. "
            "`recall restrict --since DATE` hides it."
        )
    if ("codex", "hooks") in changed:
        yield "Codex skips hooks until you trust them: open /hooks there."
    if ("cursor", "server") in changed and not project:
        yield "Cursor keeps a user's rules only in its settings. `recall setup --scope project` writes a project's."
    if project and "windsurf" in agents:
        yield "Windsurf has no server list in a project: also run `recall setup --agent windsurf`."
    if project and changed:
        yield "Agents ask you to approve a project's servers. The files hold this machine's paths, but no secret."
    if changed:
        yield "Restart the agents that are running. `recall doctor` checks it all."


def _holds_our_secret(manifest: Manifest) -> bool:
    return manifest.secret == sha256(saved_secret())


def _remove_shared(folder: Path, manifest: Manifest, *, dry_run: bool) -> list[str]:
    said, config_file = [], ConfigFile(folder)
    if _holds_our_secret(manifest):
        said.append(f"The secret that setup saved in {level.secret_path()} goes too.")
        if not dry_run:
            level.secret_path().resolve().unlink()
    manifest.secret = None
    try:
        remote = config_file.current().remote
    except ConfigError as error:
        return [*said, f"{error} Any `remote` in it was left."]
    if remote and not dry_run:
        _set_remote(config_file, None)
    return [*said, *_about_move(remote, None)]


def _access_at(remote: Remote) -> level.AgentAccess:
    """Assess access to a server without raising: one that is down need not stop another agent from being added."""
    try:
        return level.remote(remote)
    except RecallError as error:
        return level.AgentAccess(f"Agents use {remote.url}.", works=False, advice=str(error), secret_hook=None)


def _refuse_own_server(config_file: ConfigFile, remote: Remote) -> None:
    """Raise if the address serves this very diary, which would then refuse its own writes."""
    # Only a copy of this diary, behind a tunnel, also knows the same key.
    database = config_file.resolve(config_file.current().database_path)
    url = addresses.split(remote.url)
    if not addresses.is_loopback((url and url.hostname) or None) or not database.exists():
        return
    with closing(Home.open(config_file.folder, system_clock)) as home:
        ours = keys.use(home.gate, remote.key)
    if ours:
        raise BadInput(
            f"That key is this diary's own, so {remote.url} seems to serve this very folder: run `recall setup` "
            "without --url. If it serves a copy, make a new key there."
        )


def _set_remote(config_file: ConfigFile, remote: Remote | None) -> None:
    with config_file.edit() as data:
        data.pop(spelling(data, "remote"), None)
        if remote:
            data["remote"] = {"url": remote.url, "key": remote.key} | ({"keyOnly": True} if remote.key_only else {})


def _save_secret(folder: Path, manifest: Manifest, secret: str) -> None:
    path = level.secret_path()
    if not path.exists() or _holds_our_secret(manifest):
        manifest.secret = sha256(secret)
    elif old := saved_secret():
        # It may be the only copy of another diary's secret.
        back_up(folder, path.name, old)
    replace_text(path, f"{secret}\n")
