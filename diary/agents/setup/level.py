"""The level that agents get with the secret or key at hand, and the hand-written entries that give them more."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from diary.access import gate
from diary.addresses import CODING_HEADER
from diary.agents.secret_hook import FILE, exported_secret, own_secret
from diary.agents.setup import catalog, probe, sections
from diary.agents.setup.catalog import Place
from diary.agents.setup.documents import Data, Document, Unusable, parse
from diary.agents.setup.launch import is_recall
from diary.config import Config, ConfigFile, Remote
from diary.errors import Refused, quoted

_SAVE = "Run `recall setup` in a terminal and paste it, or with RECALL_SECRET set to it."
_MAKE = "`recall secret set coding` makes a new one."

_LAUNCHERS = ("env", "uv", "uvx", "pipx", "poetry", "sh", "bash", "zsh", "cmd", "wsl", "ssh", "sudo")
_SHOWS = "shows it every restricted entry and all health data"
_MAY_SHOW = "may show it restricted entries and health data"
_LOCAL_SERVER = re.compile(r"//(localhost|127\.0\.0\.1|\[::1\]):3000\b")


@dataclass(frozen=True)
class AgentAccess:
    summary: str
    works: bool = True
    advice: str | None = None
    secret_hook: bool | None = False
    """Whether Claude Code's calls need that hook, which puts the secret in its transcripts. None if it is not known."""
    exposed: bool = False


def secret_path() -> Path:
    return Path(FILE).expanduser()


def opens(config: Config, secret: str) -> str | None:
    """Name the level that a secret opens. None unless it is the coding secret or a scope's."""
    levels = {config.coding_secret_hash: "the coding level"}
    levels |= {scope.secret_hash: f"the scope {scope.name}" for scope in config.scopes}
    return next((name for stored, name in levels.items() if secret and stored and gate.matches(secret, stored)), None)


def is_guardian(config: Config, secret: str) -> bool:
    return bool(secret and config.guardian_secret_hash and gate.matches(secret, config.guardian_secret_hash))


def with_exposures(access: AgentAccess, found: list[str]) -> AgentAccess:
    """Add a warning to `access`, if entries that were added by hand show agents more than it says."""
    if not found:
        return access
    warning = f"Agents are not held to the coding level. {' '.join(found)}"
    return replace(access, summary=warning if access.works else f"{access.summary} {warning}", exposed=True)


def local(config: Config, saved: str) -> AgentAccess:
    """Assess agents' access to the local diary by the `saved` secret: from a desktop, they inherit no variable."""
    if not config.secret_hashes:
        return AgentAccess(
            "Coding agents have the coding level: they see no restricted entry and no health data.",
            advice="This diary has no secrets, so any other client sees everything. `recall secret set` changes that.",
        )
    for source, secret in (("$RECALL_SECRET", exported_secret()), (FILE, saved)):
        if is_guardian(config, secret):
            return AgentAccess(
                f"{source} holds the guardian secret, which any agent can read there.",
                works=False,
                advice=f"Put the coding secret in its place, and run `recall setup` again. {_MAKE}",
            )
        if secret and not opens(config, secret):
            return AgentAccess(
                f"Agents are refused: {source} holds no current secret.",
                works=False,
                advice=f"They need the coding secret. {_SAVE} {_MAKE}",
            )
    if not saved:
        return AgentAccess(
            f"Agents are refused until {FILE} holds the coding secret.", works=False, advice=f"{_SAVE} {_MAKE}"
        )
    return AgentAccess(f"Agents have {opens(config, saved)}, by the secret in {FILE}.")


def by_key_if_enough(server: Remote) -> Remote:
    """Set `key_only` if the key has a level or scope, since the secret on this machine may be another diary's."""
    alone = probe.access(server)
    return server.model_copy(update={"key_only": not (alone.refusal or alone.privileged)})


def secret_for(server: Remote) -> str:
    return "" if server.key_only else own_secret()


def remote(server: Remote) -> AgentAccess:
    """Assess agents' access to a server. It raises if they would get nothing there."""
    secret = secret_for(server)
    alone = probe.access(server)
    both = probe.access(server, secret) if secret else alone
    summary = f"Agents use {server.url}, at the coding level or in the key's scope."
    bound = "On the server, `recall key create NAME --level coding` makes a key for agents."
    if alone.refusal:
        if both.refusal or both.privileged:
            raise Refused(f"{server.url} takes the key, but it is bound to no level or scope. {bound}")
        lack = "The key has no level, so only the hooks and Claude Code get in, and its transcripts keep the secret."
        return AgentAccess(summary, advice=f"{lack} {bound}", secret_hook=True)
    if both.refusal:
        return AgentAccess(
            f"{server.url} takes the key, but refuses the secret that hooks would send with it.",
            works=False,
            advice=f"{bound} Given such a key, `recall setup --url {server.url}` sends no secret.",
        )
    if alone.privileged:
        return AgentAccess(summary, advice=f"The key itself opens everything, and agents can read it. {bound}")
    return AgentAccess(summary)


def exposures(config_file: ConfigFile, projects: Collection[Path], rewritten: Collection[Path] = ()) -> list[str]:
    """Describe each server entry in agents' files that may reach above the coding level, in a sentence."""
    # `rewritten` are the files in which setup's own entry takes the name `recall`.
    titles = {name: agent.title for name, agent in catalog.agents().items()}
    found = []
    for place in _places(projects):
        try:
            entries = list(_entries(place, _read(place.path)))
        except (Unusable, OSError):
            found.append(f"{place.path} cannot be read, so what its servers show {titles[place.agent]} is not known.")
            continue
        for listed_in, name, settings in entries:
            own = name == sections.NAME and listed_in == place and place.path in rewritten
            if exposure := _exposure(listed_in, name, settings, config_file, own=own):
                where = f"{place.path}, for {listed_in.project}," if listed_in != place else place.path
                found.append(f"{titles[place.agent]}'s server {quoted(name)} in {where} {exposure}")
    return found


def _places(projects: Collection[Path]) -> Iterator[Place]:
    """Yield each file of servers once: the user's, and those of this folder and of every known project."""
    own = _server_files(None)
    folders = [Path.cwd(), *projects]
    for place in own:
        with suppress(Unusable, OSError):
            folders += map(Path, _tables(_read(place.path).get("projects")))
    seen = set()
    for place in own + [place for folder in dict.fromkeys(folders) for place in _server_files(folder)]:
        # Unlike `Path.is_file`, this takes a folder that may not be entered.
        if place.path not in seen and os.path.isfile(place.path):  # noqa: PTH113
            seen.add(place.path)
            yield place


def _server_files(project: Path | None) -> list[Place]:
    agents = [agent for agent in catalog.agents(project).values() if agent.name != catalog.DESKTOP]
    places = [place for agent in agents for place in agent.places if place.part == "server"]
    # opencode reads both of its files.
    plain = [place for place in places if place.path.suffix == ".jsonc"]
    return places + [Place(place.agent, "server", place.path.with_suffix(".json"), project) for place in plain]


def _read(path: Path) -> Data:
    return parse(Document.read(path).text, "toml" if path.suffix == ".toml" else "jsonc")


def _tables(table: object) -> dict[str, Data]:
    return {name: each for name, each in table.items() if isinstance(each, dict)} if isinstance(table, dict) else {}


def _entries(place: Place, data: Data) -> Iterator[tuple[Place, str, Data]]:
    """Yield a file's enabled servers, with those that Claude Code keeps there for single projects."""
    lists = {place: data} | {
        Place(place.agent, "server", place.path, Path(folder)): table
        for folder, table in _tables(data.get("projects")).items()
    }
    for where, table in lists.items():
        for name, settings in _tables(table.get(sections.section_name(place))).items():
            if settings.get("enabled") is not False and settings.get("disabled") is not True:
                yield where, name, settings


def _exposure(place: Place, name: str, settings: Data, config_file: ConfigFile, *, own: bool) -> str | None:
    """Say what is wrong with an entry and how to mend it, as the words that follow its name."""
    config, text = config_file.current(), os.path.expandvars(_text(settings))
    secrets = re.findall(r"(?im)RECALL[_-]SECRET[=:] ?(?:\$\{\w+:-)?(.+?)\}?$", text)
    if any(is_guardian(config, each) for secret in secrets for each in {secret, *secret.split()[:1]}):
        return "holds the guardian secret. Take it out, and replace it with `recall secret set guardian`."
    if own:
        return None
    by_setup = name == sections.NAME and not place.project
    remedy = "`recall setup --replace` puts Recall's own in its place." if by_setup else None
    words = [word.strip("\"'") for part in sections.command(settings) if part for word in str(part).split()]
    if re.search(r"https?://", text) and not _starts_recall(words):
        if _is_limited(text, config_file) or not _is_recalls_address(f"{name} {text}", config_file):
            return None
        return f"{_MAY_SHOW}. {remedy or f'Add the header `{CODING_HEADER}: 1` to it, or remove it.'}"
    if "--coding" in words or _serves_another_diary(text, config_file.folder):
        return None
    remedy = remedy or "Make its arguments `serve --coding`, or remove it."
    if not _starts_recall(words):
        # A script of the owner's may start Recall, with any secret.
        return f"{_MAY_SHOW}. {remedy}" if "recall" in f"{name} {Path(''.join(words[:1])).name}".lower() else None
    if "--owner" in words or not config.secret_hashes:
        return f"{_SHOWS}. {remedy}"
    return f"{_MAY_SHOW}. {remedy}" if "ssh" in words or any("$" in secret for secret in secrets) else None


def _text(value: object) -> str:
    """Flatten an entry's settings to text, a line each."""
    if isinstance(value, dict):
        return "\n".join(f"{key}={_text(each)}" for key, each in value.items())
    return "\n".join(map(_text, value)) if isinstance(value, list) else str(value)


def _starts_recall(words: list[str]) -> bool:
    """Whether a command starts Recall. The word alone is not enough: a server may be given a folder named so."""
    for at, word in enumerate(words):
        if words[at : at + 2] == ["-m", "diary"]:
            return True
        if is_recall(word) and (at == 0 or words[at + 1 : at + 2] == ["serve"]):
            return True
    return bool(words) and is_recall(words[-1]) and Path(words[0]).stem in _LAUNCHERS


def _serves_another_diary(text: str, folder: Path) -> bool:
    named = re.search(r"(?m)RECALL_HOME=([^$\n]+)$", text)
    return bool(named and (other := Path(named[1]).expanduser()).is_dir() and other.resolve() != folder.resolve())


def _is_recalls_address(text: str, config_file: ConfigFile) -> bool:
    config = config_file.current()
    known = [config.remote and config.remote.url, config.o_auth_base_url]
    return "recall" in text.lower() or bool(_LOCAL_SERVER.search(text)) or any(url and url in text for url in known)


def _is_limited(text: str, config_file: ConfigFile) -> bool:
    """Whether an entry is held to a lesser level, by the header or by the agents' own key."""
    remote = config_file.current().remote
    return CODING_HEADER.lower() in text.lower() or bool(remote and remote.key_only and remote.key in text)
