"""The keys of `config.json`, reading it, and changing it safely. A config that cannot be read stops the program."""

import json
import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path
from typing import Annotated, Any, Literal, Self, get_args

from filelock import FileLock
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, model_validator
from pydantic.alias_generators import to_camel

from diary import addresses, limits
from diary.clock import zone_named
from diary.errors import BadInput, ConfigError, did_you_mean, quoted
from diary.files import private_folder, replace_text

log = logging.getLogger(__name__)

DEFAULT_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
SMALL_MODEL = "Xenova/all-MiniLM-L6-v2"
# The files of a home folder that hold the encrypted Google sign-in, and by default its key.
GOOGLE_TOKEN, GOOGLE_KEY = "google-health.token", "google-health.key"

_SHA256 = re.compile(r"[0-9a-fA-F]{64}")
_ARGON2 = re.compile(r"\$argon2(?:id|i|d)\$v=\d+\$m=\d+,t=\d+,p=\d+\$[A-Za-z0-9+/]{11,}\$[A-Za-z0-9+/]{6,}")


def _hash(value: str) -> str:
    if _SHA256.fullmatch(value):
        return value.lower()
    if _ARGON2.fullmatch(value):
        return value
    raise ValueError("must be a SHA-256 hash of 64 hex digits or an Argon2 string; `recall secret set` writes one")


def _zone(value: str) -> str:
    try:
        return zone_named(value).key
    except BadInput as error:
        raise ValueError(str(error).rstrip(".")) from None


def _time_of_day(value: str) -> str:
    if not re.fullmatch("([01]?[0-9]|2[0-3]):[0-5][0-9]", value):
        raise ValueError("must be a time of day, such as 21:00")
    return value.zfill(5)


def _scope_name(value: str) -> str:
    if value != value.strip() or value in ("", "*") or not value.isprintable():
        raise ValueError("must be a printable name other than '*', with no space around it")
    return value


Hash = Annotated[str, AfterValidator(_hash)]
Family = Literal["diary", "health", "rohlik", "memory"]


class Section(BaseModel):
    """An object in the config. Its keys match in any letter case, and null means the default."""

    model_config = ConfigDict(alias_generator=to_camel, frozen=True, strict=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _match_keys(cls, data: object) -> object:
        if not isinstance(data, dict):
            raise ValueError("must be a JSON object")
        known = {field.alias.lower(): field.alias for field in cls.model_fields.values() if field.alias}
        for key in data:
            if key.lower() not in known:
                raise ValueError(f"unknown key {quoted(key)}.{did_you_mean(key, known.values(), cutoff=0)}")
        return {known[key.lower()]: value for key, value in data.items() if value is not None}


class Scope(Section):
    name: Annotated[str, AfterValidator(_scope_name)]
    secret_hash: Hash = Field(repr=False)


class Proxy(Section):
    prefix: Annotated[str, AfterValidator(addresses.proxy_prefix)]
    target: Annotated[str, AfterValidator(addresses.proxy_target)] = Field(repr=False)


class Location(Section):
    latitude: float = Field(ge=-90, le=90)
    longitude: float = Field(ge=-180, le=180)


class Remote(Section):
    url: Annotated[str, AfterValidator(addresses.base_url)]
    key: str = Field(pattern=r"^[!-~]+$", repr=False)
    key_only: bool = False


class Config(Section):
    """The keys of `config.json`. Their descriptions are the config reference."""

    database_path: str = Field("recall.db", min_length=1, description="The SQLite file.")
    model_path: str | None = Field(
        None, min_length=1, description="The search model's folder. Without it: `models/` and the model's name."
    )
    model_name: str = Field(
        DEFAULT_MODEL, pattern=r"^\w[\w.-]*/\w[\w.-]*$", description="The hub model to download if the folder has none."
    )
    model_file: str | None = Field(None, description="The ONNX file in the folder or hub model, if not a usual one.")
    model_pooling: Literal["mean", "cls"] | None = Field(
        None, description="How token vectors become one: `mean` or `cls`. Without it: the model's own, or `mean`."
    )
    model_query_prefix: str = Field("", description="Text that the model wants before a question.")
    model_passage_prefix: str = Field("", description="Text that the model wants before a passage.")
    model_min_similarity: float | None = Field(
        None,
        ge=-1,
        le=1,
        description="The cosine from which a passage that shares no word with a question is relevant. "
        "Without it: a bar that suits the default model and the small one.",
    )
    system_prompt: str | None = Field(
        None, description="Shown to privileged callers only: atop a `context` reply, and as server instructions."
    )
    prompt_file: str | None = Field(None, description="A file that holds that prompt. It wins over `systemPrompt`.")
    auto_context_limit: int = Field(5, ge=0, le=limits.RESULTS, description="Matches in a `context` reply.")
    search_result_limit: int = Field(10, ge=1, le=limits.RESULTS, description="Results of `query` and `list`.")
    tier_hot_days: int = Field(7, ge=0, le=36_500, description="An entry is hot while it is younger than this.")
    tier_warm_days: int = Field(90, ge=0, le=36_500, description="An entry is cold once it is older than this.")
    tools: list[Family] = Field(
        [], description=f"The tool families to offer, out of {', '.join(get_args(Family))}. Empty means all."
    )
    guardian_secret_hash: Hash | None = Field(None, repr=False, description="Hash of the privileged secret.")
    coding_secret_hash: Hash | None = Field(None, repr=False, description="Hash of the coding secret.")
    scopes: list[Scope] = Field([], description="`{name, secretHash}` for each scope; see `recall scope add`.")
    timezone: Annotated[str, AfterValidator(_zone)] | None = Field(
        None, description="The home zone. Without it: the machine's zone at first run, recorded in the database."
    )
    o_auth_passphrase_hash: Hash | None = Field(
        None, repr=False, description="Hash of the OAuth passphrase; see `recall oauth setup`. Without it OAuth is off."
    )
    o_auth_base_url: Annotated[str, AfterValidator(addresses.base_url)] | None = Field(
        None, description="The HTTP server's public address, with any path prefix. Without it: each request's own host."
    )
    mcp_proxies: list[Proxy] = Field([], description="`{prefix, target}` for each MCP server behind the gateway.")
    rohlik_username: str | None = Field(None, description="The e-mail of the grocery account.")
    rohlik_password: str | None = Field(None, repr=False, description="Its password. The grocery tools need both.")
    rohlik_base_url: str = Field(
        "https://www.rohlik.cz", pattern=r"^https?://[^\s/?#@]+[^\s?#]*$", description="The shop: Rohlik or a sibling."
    )
    rohlik_access: Literal["open"] | None = Field(
        None, description="`open` lets callers use the grocery tools without the guardian secret."
    )
    rohlik_totp_secret: str | None = Field(
        None, repr=False, description="The key of checkout codes, written by `recall rohlik totp setup`."
    )
    rohlik_spending_cap: float | None = Field(
        None, ge=0, allow_inf_nan=False, description="The most that one checkout may cost, in the shop's currency."
    )
    location: Location | None = Field(None, description="`{latitude, longitude}` for the weather.")
    weather_base_url: str | None = Field(None, description="Replaces every address of Open-Meteo.")
    google_health_base_url: str | None = Field(None, description="Replaces every address of Google, sign-in included.")
    token_key_path: str = Field(GOOGLE_KEY, min_length=1, description="The key that encrypts the Google sign-in.")
    notify_urls: list[str] = Field(
        [], repr=False, description="Apprise URLs for due reminders, and a warning before a day of migraine triggers."
    )
    nudge_at: Annotated[str, AfterValidator(_time_of_day)] | None = Field(
        None, description="A time such as `21:00`, from which a day without an entry gets one nudge at `notifyUrls`."
    )
    sync_server_url: str | None = Field(None, description="On a machine that only syncs: the server to push health to.")
    sync_key: str | None = Field(None, repr=False, description="That server's API key of level `sync`.")
    remote: Remote | None = Field(
        None,
        description="`{url, key, keyOnly}` of the diary's server, from `recall setup --url`. Local writes then refuse. "
        "With `keyOnly`, the memory hooks send no secret there.",
    )

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.tier_hot_days > self.tier_warm_days:
            raise ValueError("tierHotDays cannot be more than tierWarmDays")
        if len({scope.name for scope in self.scopes}) < len(self.scopes):
            raise ValueError("two scopes have the same name")
        if len(set(self.secret_hashes)) < len(self.secret_hashes):
            raise ValueError("two of guardianSecretHash, codingSecretHash and the scopes' secretHash are the same")
        addresses.check_prefixes([proxy.prefix for proxy in self.mcp_proxies], self.o_auth_base_url)
        return self

    @property
    def secret_hashes(self) -> list[str]:
        hashes = [self.guardian_secret_hash, self.coding_secret_hash, *(scope.secret_hash for scope in self.scopes)]
        return [value for value in hashes if value]

    def offers(self, family: Family) -> bool:
        if family == "rohlik" and not (self.rohlik_username and self.rohlik_password):
            return False
        return not self.tools or family in self.tools


class ConfigFile:
    """The config of one home folder. `current()` follows edits, so a changed secret needs no restart."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.path = folder / "config.json"
        self._last: tuple[str, Config] | None = None

    def current(self) -> Config:
        text = self._text()
        last = self._last
        if last is None or last[0] != text:
            last = self._last = text, self._validate(self._decode(text))
        return last[1]

    def data(self) -> Any:
        """Return the file's JSON as the owner wrote it."""
        return self._decode(self._text())

    def upgrade(self) -> None:
        """Drop the original's `memory` settings from the file, and move the place in its `fitbit.json` there."""
        place = None if self.current().location else _original_place(self.folder / "fitbit.json")
        unused = drop_unused(self.data())
        if not (place or unused):
            return
        try:
            with self.edit() as data:
                drop_unused(data)
                if place:
                    data[spelling(data, "location")] = place.model_dump()
        except OSError as error:
            log.warning("Cannot upgrade %s: %s.", self.path, error.strerror)
            return
        if unused:
            log.warning("%s: the original's `memory` settings are unused, and were removed.", self.path)

    def resolve(self, path: str) -> Path:
        """Resolve a path from the config: `~` expands, and a relative one starts at the home folder."""
        if "\0" in path:
            raise ConfigError(f"{self.path}: the path {quoted(path)} has a NUL in it. Remove that.")
        return self.folder / os.path.expanduser(path)  # noqa: PTH111 (pathlib raises on an unknown ~user)

    def prompt(self) -> str | None:
        config = self.current()
        if not config.prompt_file:
            return config.system_prompt
        try:
            return self.resolve(config.prompt_file).read_text("utf-8-sig")
        except (OSError, ValueError) as error:
            raise ConfigError(f"{self.path}: cannot read promptFile: {error}") from None

    @contextmanager
    def edit(self) -> Iterator[dict[str, Any]]:
        """Yield the file's own JSON to change, one process at a time; save it only if it is still a valid config."""
        with FileLock(private_folder(self.folder) / "config.lock", mode=0o600):
            data = self.data()
            self._validate(data)
            yield data
            self._validate(data)
            replace_text(self.path, json.dumps(data, indent=2, ensure_ascii=False) + "\n")

    def _text(self) -> str:
        try:
            return self.path.read_bytes().decode("utf-8-sig")
        except FileNotFoundError:
            if self.path.is_symlink():
                raise ConfigError(f"{self.path} is a link to a file that does not exist.") from None
            return "{}"
        except UnicodeDecodeError:
            raise ConfigError(f"{self.path} is not UTF-8 text. Save it as UTF-8.") from None
        except OSError as error:
            raise ConfigError(f"Cannot read {self.path}: {error.strerror}.") from None

    def _decode(self, text: str) -> Any:
        try:
            data = json.loads(text, object_pairs_hook=_without_repeats)
            json.dumps(data, ensure_ascii=False).encode()
            return data
        except UnicodeEncodeError as error:
            half = ascii(error.object[error.start])
            raise ConfigError(f"{self.path} has {half}, which is half of a character. Remove it.") from None
        except json.JSONDecodeError as error:
            raise ConfigError(
                f"{self.path} is not valid JSON at line {error.lineno}, column {error.colno}: {error.msg}."
            ) from None
        except (ValueError, RecursionError) as error:
            raise ConfigError(f"{self.path}: {error}.") from None

    def _validate(self, data: object) -> Config:
        # A config is read before it is upgraded, and one that is read-only never is.
        drop_unused(current := deepcopy(data))
        try:
            return Config.model_validate(current)
        except ValidationError as error:
            # Only the place and the cause: the value may be a secret pasted where its hash belongs.
            problem = error.errors()[0]
            place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in problem["loc"])[1:]
            cause = problem["msg"].removeprefix("Value error, ")
            raise ConfigError(": ".join(filter(None, [str(self.path), place, cause]))) from None


def home_folder() -> Path:
    return Path(os.environ.get("RECALL_HOME") or "~/.recall").expanduser().absolute()


def spelling(data: dict[str, Any], key: str) -> str:
    """Return `key` as the owner's file spells it, so that an edit changes their line and adds no second one."""
    return next((theirs for theirs in data if theirs.lower() == key.lower()), key)


def drop_unused(data: object) -> bool:
    """Take the original's `memory` settings out of a config's data and its scopes. Says whether there were any."""
    if not isinstance(data, dict):
        return False
    scopes = data.get(spelling(data, "scopes"))
    sections = [each for each in (data, *(scopes if isinstance(scopes, list) else ())) if isinstance(each, dict)]
    dropped = [section.pop(spelling(section, "memory"), None) for section in sections]
    return any(value is not None for value in dropped)


def _original_place(file: Path) -> Location | None:
    """Read the place in the original's `fitbit.json`. Without one, a weather sync asks for the place."""
    try:
        place = json.loads(file.read_bytes())["weather_location"]
        return Location(latitude=float(place["lat"]), longitude=float(place["lon"]))
    except (OSError, ValueError, KeyError, TypeError):
        return None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    seen: set[str] = set()
    for key, _ in pairs:
        if key.lower() in seen:
            raise ValueError(f"the key {quoted(key)} appears twice; remove one")
        seen.add(key.lower())
    return dict(pairs)
