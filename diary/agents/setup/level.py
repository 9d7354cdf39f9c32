"""What level agents will have with the secret or key at hand, and what the owner must still do about it."""

from dataclasses import dataclass, replace
from pathlib import Path

from diary.access import hashes
from diary.agents.secret import FILE, exported_secret, own_secret
from diary.agents.setup import probe
from diary.config.keys import Config, Remote
from diary.errors import Refused

_SAVE = "Run `recall setup` in a terminal and paste it, or with RECALL_SECRET set to it."
_MAKE = "`recall secret set coding` makes a new one."


@dataclass(frozen=True)
class Standing:
    summary: str
    works: bool = True
    advice: str | None = None
    secret_hook: bool | None = False
    """Whether Claude Code's calls need that hook, which puts the secret in its transcripts. None if it is not known."""
    exposed: bool = False


def secret_path() -> Path:
    return Path(FILE).expanduser()


def opens(config: Config, secret: str) -> str | None:
    """The level of a secret that is fit for agents, in words."""
    levels = {config.coding_secret_hash: "the coding level"}
    levels |= {scope.secret_hash: f"the scope {scope.name}" for scope in config.scopes}
    return next((name for stored, name in levels.items() if secret and stored and hashes.matches(secret, stored)), None)


def is_guardian(config: Config, secret: str) -> bool:
    return bool(secret and config.guardian_secret_hash and hashes.matches(secret, config.guardian_secret_hash))


def despite(standing: Standing, exposures: list[str]) -> Standing:
    """Takes back what `standing` promises, if an entry that was added by hand shows agents more."""
    if not exposures:
        return standing
    warning = f"Agents are not held to the coding level. {' '.join(exposures)}"
    return replace(standing, summary=warning if standing.works else f"{standing.summary} {warning}", exposed=True)


def local(config: Config, saved: str) -> Standing:
    """`saved` is what the secret's file holds. Agents that start from a desktop inherit no variable."""
    if not config.secret_hashes:
        return Standing(
            "Coding agents have the coding level: they see no restricted entry and no health data.",
            advice="This diary has no secrets, so any other client sees everything. `recall secret set` changes that.",
        )
    for source, secret in (("$RECALL_SECRET", exported_secret()), (FILE, saved)):
        if is_guardian(config, secret):
            return Standing(
                f"{source} holds the guardian secret, which any agent can read there.",
                works=False,
                advice=f"Put the coding secret in its place, and run `recall setup` again. {_MAKE}",
            )
        if secret and not opens(config, secret):
            return Standing(
                f"Agents are refused: {source} holds no current secret.",
                works=False,
                advice=f"They need the coding secret. {_SAVE} {_MAKE}",
            )
    if not saved:
        return Standing(
            f"Agents are refused until {FILE} holds the coding secret.", works=False, advice=f"{_SAVE} {_MAKE}"
        )
    return Standing(f"Agents have {opens(config, saved)}, by the secret in {FILE}.")


def by_key_if_enough(server: Remote) -> Remote:
    """A key with a level or scope needs no secret, and the one on this machine may be another diary's."""
    alone = probe.access(server)
    return server.model_copy(update={"key_only": not (alone.refusal or alone.privileged)})


def secret_for(server: Remote) -> str:
    return "" if server.key_only else own_secret()


def remote(server: Remote) -> Standing:
    """Raises if agents would get nothing there."""
    secret = secret_for(server)
    alone = probe.access(server)
    both = probe.access(server, secret) if secret else alone
    summary = f"Agents use {server.url}, at the coding level or in the key's scope."
    bound = "On the server, `recall key create NAME --level coding` makes a key for agents."
    if alone.refusal:
        if both.refusal or both.privileged:
            raise Refused(f"{server.url} takes the key, but it is bound to no level or scope. {bound}")
        lack = "The key has no level, so only the hooks and Claude Code get in, and its transcripts keep the secret."
        return Standing(summary, advice=f"{lack} {bound}", secret_hook=True)
    if both.refusal:
        return Standing(
            f"{server.url} takes the key, but refuses the secret that hooks would send with it.",
            works=False,
            advice=f"{bound} Given such a key, `recall setup --url {server.url}` sends no secret.",
        )
    if alone.privileged:
        return Standing(summary, advice=f"The key itself opens everything, and agents can read it. {bound}")
    return Standing(summary)
