"""One run of `recall setup`: check the server or the secret, change the files, and say what is left to do."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from diary.access import keys
from diary.access.gate import sha256
from diary.agents.secret_hook import saved_secret
from diary.agents.setup import catalog, daemon, level, manifest, probe, sections
from diary.agents.setup.catalog import DESKTOP, Place
from diary.agents.setup.launch import KEY_VARIABLE, Launch
from diary.agents.setup.manifest import Manifest
from diary.agents.setup.wiring import Outcome, Wiring
from diary.clock import system_clock
from diary.config import ConfigFile, Remote, spelling
from diary.errors import BadInput, ConfigError, RecallError
from diary.files import replace_text
from diary.home import Home

# What setup cannot do for the owner, in words.
SECRET_HOOK_REMOVED = (
    "The secret hook is taken out: setup's server does not need it, and Claude Code's transcripts keep what it adds. "
    "`recall secret set coding` replaces that secret. A claude.ai connector needs the hook added by hand."
)


def about_move(old: Remote | None, new: Remote | None, *, has_diary: bool = True) -> list[str]:
    if new and not old and has_diary:
        return ["The local diary can still be read, backed up and exported. `recall setup --local` lets it be written."]
    if old and not new:
        return [f"The local diary takes writes again. What was written on {old.url} stays there."]
    return []


def about_desktop(outcomes: list[Outcome]) -> list[str]:
    if any(each.place.agent == DESKTOP and each.wired for each in outcomes):
        return ["Claude Desktop is connected as you: it sees everything, and what you write there is restricted."]
    return []


def desktop_lacks_key(remote: Remote) -> str:
    return (
        "Claude Desktop is not connected, since with this key what you write there would be open to coding agents. "
        f"{probe.HOW_TO_CONNECT} Or add {remote.url}/mcp in its settings as a custom connector, which needs a "
        "public HTTPS address and `recall oauth setup` on the server."
    )


def risk_of_kept(agent: str, remote: Remote | None) -> str:
    """What may be wrong with a `recall` server that the owner added by hand."""
    stale = f"may still use the diary on this machine, not {remote.url}, and " if remote else ""
    return stale + ("may not connect as you" if agent == DESKTOP else "may see more than the coding level")


def for_agents(outcomes: list[Outcome], remote: Remote | None, project: Path | None) -> Iterator[str]:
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
    if remote:
        yield from _for_remote(outcomes, remote)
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


def _for_remote(outcomes: list[Outcome], remote: Remote) -> Iterator[str]:
    wired = [each.place for each in outcomes if each.wired and each.place.agent != DESKTOP]
    if shared := ", ".join(str(place.path) for place in wired if sections.may_be_committed(place)):
        yield f"Set {KEY_VARIABLE} to the key where agents start. It is kept out of what may get committed: {shared}."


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
    """One to save for the hooks, if they lack theirs."""
    desktop_key: str = ""


@dataclass(frozen=True)
class Report:
    outcomes: list[Outcome]
    summary: list[str]
    todo: list[str]


def install(folder: Path, wish: SetupOptions) -> Report:
    config_file, places = ConfigFile(folder), _places(wish)
    config = config_file.current()
    asked = wish.remote and level.by_key_if_enough(wish.remote)
    remote = None if wish.local else asked or config.remote
    saved = saved_secret()
    secret = wish.secret if not remote and not level.opens(config, saved) and level.opens(config, wish.secret) else ""
    if asked:
        standing = level.remote(asked)
        _refuse_own_server(config_file, asked)
    else:
        standing = _standing_at(remote) if remote else level.local(config, secret or saved)
    has_desktop = catalog.agents()[DESKTOP].installed or DESKTOP in wish.agents or wish.desktop_key
    desktop_key = probe.choose(folder, remote, wish.desktop_key) if remote and has_desktop else None
    with _book(folder, wish.dry_run) as book:
        if remote != config.remote:
            # Every agent moves, in projects too, or some would go on with the other diary.
            known = (record.place for record in book.records if record.place.path.parent.exists())
            places = list(dict.fromkeys([*places, *known]))
            if not wish.dry_run:
                _point(config_file, remote)
        if secret and not wish.dry_run:
            _save_secret(folder, book, secret)
        if not wish.dry_run and (wish.desktop_key or any(place.agent == DESKTOP for place in places)):
            probe.save(folder, desktop_key)
        launch = Launch.of(folder, remote)
        wiring = Wiring(launch, book, wish.dry_run, standing.secret_hook, wish.replace, bool(desktop_key))
        unhooked = wiring.remove_secret_hooks() if standing.secret_hook is False else []
        by_place = {place: wiring.install(place) for place in places}
        by_place |= {each.place: each for each in unhooked if not by_place.get(each.place, each).problem}
    outcomes = list(by_place.values())
    wired = [each.place.path for each in outcomes if each.wired]
    standing = level.despite(standing, level.found(config_file, book.projects, wired))
    has_diary = config_file.resolve(config.database_path).exists()
    summary = [
        standing.summary,
        *about_desktop(outcomes),
        *about_move(config.remote, remote, has_diary=has_diary),
    ]
    if unhooked:
        summary.append(SECRET_HOOK_REMOVED)
    todo = [*filter(None, [standing.advice]), *for_agents(outcomes, remote, wish.project)]
    return Report(outcomes, summary, todo)


def uninstall(folder: Path, wish: SetupOptions) -> Report:
    """With no agent named it covers all, found or not. The last to go takes the server's address and the secret."""
    places = _places(replace(wish, agents=wish.agents or list(catalog.agents())))
    names = {place.agent for place in places}
    with _book(folder, wish.dry_run) as book:
        known = [
            each.place for each in book.records if each.place.project == wish.project and each.place.agent in names
        ]
        outcomes = take_out(folder, book, list(dict.fromkeys([*known, *places])), dry_run=wish.dry_run)
        if DESKTOP in names and not wish.dry_run:
            probe.save(folder, None)
        # What was never ours is no failure of uninstalling, even in a broken file.
        outcomes = [each for each in outcomes if each.state == "removed" or (each.problem and each.place in known)]
        summary, left = [], [record.place for record in book.records]
        if not left and not wish.agents and not wish.project:
            summary = _leave(folder, book, dry_run=wish.dry_run)
    projects = sorted({str(place.project) for place in left if place.project and place.project != wish.project})
    todo = [f"Recall is still set up in {path}: run this there with --scope project." for path in projects]
    return Report(outcomes, summary, todo)


def has_local_agents(folder: Path) -> bool:
    """Whether setup has connected a coding agent to the diary on this machine."""
    wired = any(record.place.agent != DESKTOP for record in manifest.read(folder).records)
    return wired and not ConfigFile(folder).current().remote


def give_secret(folder: Path, secret: str) -> None:
    """Save a new secret for the agents that were set up. Their server reads it, so no hook may hand it on."""
    with manifest.editing(folder) as book:
        Wiring(Launch.of(folder), book).remove_secret_hooks()
        _save_secret(folder, book, secret)


def take_out(folder: Path, book: Manifest, places: list[Place], *, dry_run: bool = False) -> list[Outcome]:
    wiring = Wiring(Launch.of(folder), book, dry_run)
    return [wiring.uninstall(place) for place in places]


def holds_our_secret(book: Manifest) -> bool:
    return book.secret == sha256(saved_secret())


def _leave(folder: Path, book: Manifest, *, dry_run: bool) -> list[str]:
    said, config_file = [], ConfigFile(folder)
    if holds_our_secret(book):
        said.append(f"The secret that setup saved in {level.secret_path()} goes too.")
        if not dry_run:
            level.secret_path().resolve().unlink()
    book.secret = None
    try:
        remote = config_file.current().remote
    except ConfigError as error:
        return [*said, f"{error} Any `remote` in it was left."]
    if remote and not dry_run:
        _point(config_file, None)
    return [*said, *about_move(remote, None)]


def _places(wish: SetupOptions) -> list[Place]:
    return [
        place for agent in catalog.chosen(wish.agents, wish.project) for place in catalog.places(agent, wish.project)
    ]


@contextmanager
def _book(folder: Path, dry_run: bool) -> Iterator[Manifest]:
    if dry_run:
        yield manifest.read(folder)
    else:
        with manifest.editing(folder) as book:
            yield book


def _standing_at(remote: Remote) -> level.Standing:
    """A server that is down for now need not stop another agent from being added."""
    try:
        return level.remote(remote)
    except RecallError as error:
        return level.Standing(f"Agents use {remote.url}.", works=False, advice=str(error), secret_hook=None)


def _refuse_own_server(config_file: ConfigFile, remote: Remote) -> None:
    """It would refuse its own writes. Only a copy of this diary, behind a tunnel, also knows the same key."""
    database = config_file.resolve(config_file.current().database_path)
    if not probe.is_nearby(remote.url) or not database.exists():
        return
    with closing(Home.open(config_file.folder, system_clock)) as home:
        ours = keys.use(home.gate, remote.key)
    if ours:
        raise BadInput(
            f"That key is this diary's own, so {remote.url} seems to serve this very folder: run `recall setup` "
            "without --url. If it serves a copy, make a new key there."
        )


def _point(config_file: ConfigFile, remote: Remote | None) -> None:
    with config_file.edit() as data:
        data.pop(spelling(data, "remote"), None)
        if remote:
            data["remote"] = {"url": remote.url, "key": remote.key} | ({"keyOnly": True} if remote.key_only else {})


def _save_secret(folder: Path, book: Manifest, secret: str) -> None:
    path = level.secret_path()
    if not path.exists() or holds_our_secret(book):
        book.secret = sha256(secret)
    elif old := saved_secret():
        # It may be the only copy of another diary's secret.
        manifest.back_up(folder, path.name, old)
    replace_text(path, f"{secret}\n")


# All that setup and the daemon wrote, for erasing it. Neither needs the config or database.
def listed(folder: Path) -> list[str]:
    book, service = manifest.read(folder), daemon.installed(folder)
    outcomes = take_out(folder, book, [record.place for record in book.records], dry_run=True)
    lines = [f"Recall's {each.place.part} in {each.place.path}" for each in outcomes if each.state != "absent"]
    if service:
        lines.append(f"the {service.manager.name} service in {service.manager.path()}")
    if holds_our_secret(book):
        lines.append(f"the hooks' secret in {level.secret_path()}")
    return lines


def in_home(folder: Path) -> list[Path]:
    """What they keep in the home folder itself. `remove` leaves these."""
    own = (folder / name for name in (manifest.FILE, probe.FILE, "setup.lock", "daemon.log"))
    return [*own, *folder.glob(f"{manifest.BACKUPS}/*-*-*.bak")]


def remove(folder: Path) -> list[str]:
    """Returns what could not be removed, and why. It needs the backups in `folder`, so call it before that goes."""
    problems = []
    try:
        if service := daemon.installed(folder):
            daemon.uninstall(service)
    except RecallError as error:
        problems.append(str(error))
    if (folder / manifest.FILE).exists():
        with manifest.editing(folder) as book:
            outcomes = take_out(folder, book, [record.place for record in book.records])
            if holds_our_secret(book):
                level.secret_path().resolve().unlink()
            book.secret = None
        problems += [each.problem for each in outcomes if each.problem]
    return problems
