"""The Google sign-in, encrypted on disk. Its key is a file of its own, which can live elsewhere."""

import json
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path

from cryptography.fernet import Fernet, InvalidToken

from diary.config import ConfigFile
from diary.config.keys import GOOGLE_TOKEN
from diary.errors import ConfigError
from diary.files import replace_text
from integrations.google_health.oauth import App, Grant


@dataclass(frozen=True)
class SignIn:
    grant: Grant
    expires_at: datetime | None


def exist(config_file: ConfigFile) -> bool:
    return (config_file.folder / GOOGLE_TOKEN).exists()


def save(config_file: ConfigFile, sign_in: SignIn) -> None:
    key_path = _key_path(config_file)
    if not key_path.exists():
        key_path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        replace_text(key_path, Fernet.generate_key().decode())
    plain = json.dumps(asdict(sign_in), default=datetime.isoformat).encode()
    replace_text(config_file.folder / GOOGLE_TOKEN, _cipher(key_path).encrypt(plain).decode())


def load(config_file: ConfigFile) -> SignIn:
    if not exist(config_file):
        raise ConfigError("not signed in; run `recall fitbit auth`")
    key_path = _key_path(config_file)
    try:
        data = json.loads(_cipher(key_path).decrypt((config_file.folder / GOOGLE_TOKEN).read_bytes()))
    except (InvalidToken, FileNotFoundError):
        raise ConfigError(
            f"the key in {key_path} is missing or does not fit; restore it, or sign in again with `recall fitbit auth`"
        ) from None
    grant = Grant(**data["grant"] | {"app": App(**data["grant"]["app"])})
    return SignIn(grant, data["expires_at"] and datetime.fromisoformat(data["expires_at"]))


def _key_path(config_file: ConfigFile) -> Path:
    return config_file.resolve(config_file.current().token_key_path)


def _cipher(key_path: Path) -> Fernet:
    try:
        return Fernet(key_path.read_bytes())
    except ValueError:
        raise ConfigError(f"{key_path} is not a key that Recall made; set tokenKeyPath to a new file") from None
