"""A bundle's config, prompt and Google sign-in, fitted to the machine that they arrive on."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from diary.access import web_sessions
from diary.backup import bundle
from diary.config import GOOGLE_KEY, GOOGLE_TOKEN, Config, ConfigFile, spelling
from diary.errors import BadInput, ConfigError
from diary.files import private_folder, replace_text
from diary.health.sync import fitbit

# They say where one machine keeps things. Taken from a bundle, they would also let it choose where Recall writes.
_PLACES = ("databasePath", "modelPath", "tokenKeyPath", "remote")
_SECRETS = ("guardianSecretHash", "codingSecretHash", "scopes")
_PASSPHRASE = "oAuthPassphraseHash"
_CHECKOUT_KEY = "rohlikTotpSecret"


@dataclass(frozen=True)
class Arrival:
    config: Config
    data: dict[str, Any]
    texts: dict[str, str]
    """The other small files, by their names in the bundle."""
    left_out: list[str]
    """The credentials that its home had, and it has not."""


def read(unpacked: Path) -> Arrival:
    theirs = ConfigFile(unpacked)
    names = (bundle.PROMPT, GOOGLE_TOKEN, GOOGLE_KEY)
    try:
        config = theirs.current()
        texts = {name: (unpacked / name).read_bytes().decode() for name in names if (unpacked / name).exists()}
    except (ConfigError, UnicodeDecodeError) as error:
        raise BadInput(f"The bundle's settings cannot be used: {str(error).replace(f'{unpacked}/', '')}") from None
    listed = json.loads((unpacked / bundle.MANIFEST).read_bytes()).get("left_out")
    left_out = [name for name in bundle.ALL if isinstance(listed, list) and name in listed]
    return Arrival(config, theirs.data(), texts, left_out)


def settle(config_file: ConfigFile, arrival: Arrival, kept: Path, *, trusting: bool) -> list[str]:
    """Install a bundle's settings, keeping what they replace beside `kept`. Returns notes for the owner."""
    ours, theirs, notes = config_file.current(), arrival.config, []
    places = bundle.places(config_file)
    staying = [*_PLACES]
    # A bundle may bring secrets to a diary that has none. It never takes any away, or brings old ones back unasked.
    if ours.secret_hashes and not (trusting and theirs.secret_hashes):
        staying += _SECRETS
        if theirs.secret_hashes and theirs.secret_hashes != ours.secret_hashes:
            notes.append("The secrets and scopes stay as they are here; the bundle's differ.")
    # The proxy and every client know this server by it.
    if ours.o_auth_base_url:
        staying.append("oAuthBaseUrl")
    if not (trusting and theirs.o_auth_passphrase_hash):
        staying.append(_PASSPHRASE)
    if not (trusting and theirs.rohlik_totp_secret):
        staying.append(_CHECKOUT_KEY)
    # Nor does it take away a credential that this machine has.
    brought = {*bundle.in_config(arrival.data), *arrival.texts}
    for name in _held(config_file) - brought:
        staying += [name, *bundle.ALL[name].goes_with]
    if theirs.model_path not in (None, ours.model_path):
        notes.append("The bundle's modelPath is left out. If that was a model of your own, copy it and set it again.")

    prompt_file = None
    for name, text in arrival.texts.items():
        place = places.get(name, config_file.folder / name)
        if name in places and place.is_file() and place.read_bytes() == text.encode():
            prompt_file = ours.prompt_file if name == bundle.PROMPT else prompt_file
            continue
        if name == bundle.PROMPT:
            place, prompt_file = config_file.folder / name, name
        _keep(place, kept, name)
        place.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        replace_text(place, text)

    _keep(config_file.path, kept, bundle.CONFIG)
    with config_file.edit() as data:
        new = dict(arrival.data)
        for key in (*staying, "promptFile"):
            new.pop(spelling(new, key), None)
        new |= {key: data[spelling(data, key)] for key in staying if spelling(data, key) in data}
        data.clear()
        data.update(new, **{"promptFile": prompt_file} if prompt_file else {})
    return notes


def to_set_again(config_file: ConfigFile, arrival: Arrival, *, has_authenticator: bool) -> list[str]:
    """Write a note for each credential that the bundle left out, and that this machine lacks."""
    here = _held(config_file)
    if has_authenticator:
        here.add(web_sessions.SEED)
    lacking = (bundle.ALL[name] for name in arrival.left_out if name not in here)
    return [f"The bundle left out {each.what}. Set it again: {each.how}." for each in lacking]


def _held(config_file: ConfigFile) -> set[str]:
    """Name the credentials that this machine has outside its database."""
    return {*bundle.in_config(config_file.data()), *([GOOGLE_TOKEN] if fitbit.exist(config_file) else [])}


def _keep(path: Path, kept: Path, name: str) -> None:
    if path.is_file():
        copy = private_folder(kept.parent) / f"{kept.name}.{name}"
        copy.touch(mode=0o600)
        shutil.copyfile(path, copy)
