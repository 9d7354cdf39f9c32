"""A whole home in one zip file, for moving to another machine.

Only the names listed here are ever unpacked, so a bundle has no say in where anything is written.
"""

import json
import shutil
import zipfile
import zlib
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from diary import addresses
from diary.access import web_sessions
from diary.access.caller import Caller
from diary.backup import snapshot
from diary.config import GOOGLE_KEY, GOOGLE_TOKEN, ConfigFile, drop_unused, spelling
from diary.errors import BadInput, Unwritable, quoted
from diary.files import private_folder, replace_text, scratch_folder, sole_draft, written_through
from diary.home import Home
from diary.store import copying, database, opening, snapshots
from diary.store.snapshots import ATTACHMENTS

FORMAT = 1
MANIFEST, DATABASE, CONFIG, PROMPT = "recall-bundle.json", "recall.db", "config.json", "prompt.md"

SMALL_FILE_BYTES = 16_000_000
MANIFEST_BYTES = 100_000_000
# A bundle may unpack to whichever is more.
UNPACKED_BYTES, UNPACKED_TIMES = 1_000_000_000, 100


@dataclass(frozen=True)
class Credential:
    """A password or key that a home holds in the clear. An unencrypted bundle leaves it out."""

    what: str
    how: str
    """To set it again."""
    goes_with: tuple[str, ...] = ()
    """The settings that say where it is sent. They stay with it, so that a bundle cannot have it sent elsewhere."""


IN_CONFIG = {
    "rohlikPassword": Credential(
        "the shop's password", "rohlikPassword in config.json", ("rohlikUsername", "rohlikBaseUrl")
    ),
    "rohlikTotpSecret": Credential("the TOTP key for checkout codes", "`recall rohlik totp setup`"),
    "notifyUrls": Credential("the addresses for notifications", "notifyUrls in config.json"),
    "syncKey": Credential("the key for pushing health", "syncKey in config.json", ("syncServerUrl",)),
}
# An address is a credential only if it can carry a password.
_ADDRESSES = {
    "mcpProxies": Credential("the servers behind the gateway", "mcpProxies in config.json"),
    **{
        key: Credential("an address with a password in it", f"{key} in config.json")
        for key in ("weatherBaseUrl", "googleHealthBaseUrl", "syncServerUrl")
    },
}
ALL = {
    **IN_CONFIG,
    **_ADDRESSES,
    GOOGLE_TOKEN: Credential("the Google sign-in", "`recall fitbit auth`", ("googleHealthBaseUrl",)),
    web_sessions.SEED: Credential("the authenticator for signing in to the pages", "`recall web totp setup`"),
}


@dataclass(frozen=True)
class Packed:
    path: Path
    size: int
    files: list[str]
    attachments: int
    lost_attachments: list[str]
    """Those that the database names, and that are missing or damaged on disk."""
    left_out: list[str]
    """The credentials that it does not hold."""
    taken: snapshot.Taken


def in_config(data: dict[str, Any]) -> list[str]:
    """Name the credentials in a config's data."""
    found = [key for key in IN_CONFIG if data.get(spelling(data, key))]
    return found + [key for key in _ADDRESSES if _has_password(data.get(spelling(data, key)))]


def pack(home: Home, caller: Caller, target: Path, *, replace: bool = False) -> Packed:
    """Take a snapshot, and write it as a bundle. `target` appears only once it has been read back."""
    caller.require_privilege("take a backup")
    if target.is_dir():
        target /= f"recall-{home.now():%Y%m%d-%H%M%S}.zip"
    if not target.parent.is_dir():
        raise BadInput(f"The folder {target.parent} does not exist. Make it first.")
    if target.exists() and not (replace and is_bundle(target)):
        remedy = "Add --replace, or choose another name." if is_bundle(target) else "Choose another name."
        raise BadInput(f"{target} exists. {remedy}")
    if not home.db.read_only:
        # There may be room for the diary, and none for a snapshot.
        with suppress(Unwritable, OSError), home.db.lock(snapshot.LOCK):
            taken = snapshot.take_locked(home)
            with scratch_folder(snapshot.staging_of(home.db.path)) as stage:
                snapshots.copy(taken.snapshot.path, stage / DATABASE)
                return _pack(home, taken, stage, target)
    with scratch_folder(target.with_name(f".recall-{zlib.crc32(bytes(home.config_file.folder)):08x}.staging")) as stage:
        return _pack(home, snapshot.take_elsewhere(home, stage / DATABASE), stage, target)


def places(config_file: ConfigFile) -> dict[str, Path]:
    """Map the small files of a bundle to where this machine keeps them."""
    config = config_file.current()
    found = {
        CONFIG: config_file.path,
        GOOGLE_TOKEN: config_file.folder / GOOGLE_TOKEN,
        GOOGLE_KEY: config_file.resolve(config.token_key_path),
    }
    return found | ({PROMPT: config_file.resolve(config.prompt_file)} if config.prompt_file else {})


def with_credentials(config_file: ConfigFile, stage: Path) -> dict[str, Path]:
    """Return the small files for a bundle that is to be encrypted, by their names in it."""
    files = {name: path for name, path in places(config_file).items() if path.is_file()}
    return files | ({CONFIG: _stage_config(config_file, stage, [])} if CONFIG in files else {})


def is_bundle(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return MANIFEST in archive.namelist()
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        return False


def unpack(bundle: Path, folder: Path) -> None:
    try:
        with zipfile.ZipFile(bundle) as archive:
            members = _checked(archive, bundle, folder)
            for member in members:
                private_folder((folder / member.filename).parent)
                # zipfile reads no more than the size that was declared, and checks the CRC at its end.
                with archive.open(member) as source, written_through(folder / member.filename) as target:
                    shutil.copyfileobj(source, target)
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError) as error:
        raise BadInput(f"{bundle} is damaged or cut short ({error}). Copy it again.") from None


def _pack(home: Home, taken: snapshot.Taken, stage: Path, target: Path) -> Packed:
    """Bundle the database that is in `stage`."""
    live, pool = home.config_file.folder / ATTACHMENTS, snapshot.folder(home.config_file) / ATTACHMENTS
    names = sorted(snapshots.attachments_of(stage / DATABASE) - taken.damaged.keys())
    attached = {f"{ATTACHMENTS}/{name}": (pool if name in taken.mended else live) / name for name in names}
    files, left_out = _without_credentials(home.config_file, stage)
    write(target.resolve(), files | attached, home.clock(), left_out=left_out)
    return Packed(target, target.stat().st_size, list(files), len(attached), sorted(taken.damaged), left_out, taken)


def _strip_database(copy: Path) -> list[str]:
    """Take the credentials out of a copy of the database and its free space, and name those that it had."""
    with opening.opened(copy) as db, db.write() as conn:
        found = [web_sessions.SEED] if database.get(conn, web_sessions.SEED) else []
        for key in (*web_sessions.SETTINGS, web_sessions.WEB_SEED):
            database.put(conn, key, None)
    copying.rewrite(copy)
    return found


def _has_password(value: object) -> bool:
    if isinstance(value, list):
        # The address of a hosted MCP server often has its key in the path.
        targets = [proxy[spelling(proxy, "target")] for proxy in value]
        return any(_has_password(url) or not addresses.is_loopback(urlsplit(url).hostname) for url in targets)
    return isinstance(value, str) and bool({"@", "?"} & set(value))


def _without_credentials(config_file: ConfigFile, stage: Path) -> tuple[dict[str, Path], list[str]]:
    """Stage the files to pack. Returns them by their names in the bundle, and the credentials that they lack."""
    files = {name: path for name, path in places(config_file).items() if name != GOOGLE_KEY and path.is_file()}
    left_out = [GOOGLE_TOKEN] if files.pop(GOOGLE_TOKEN, None) else []
    if CONFIG in files:
        left_out += (found := in_config(config_file.data()))
        files[CONFIG] = _stage_config(config_file, stage, found)
    left_out += _strip_database(stage / DATABASE)
    return {DATABASE: stage / DATABASE} | files, left_out


def _stage_config(config_file: ConfigFile, stage: Path, without: list[str]) -> Path:
    data = config_file.data()
    # No restore takes `remote`, which has a key. The original's `memory` has those of its models.
    for key in (*without, "remote"):
        data.pop(spelling(data, key), None)
    drop_unused(data)
    replace_text(stage / CONFIG, json.dumps(data, indent=2))
    return stage / CONFIG


def _checked(archive: zipfile.ZipFile, bundle: Path, folder: Path) -> list[zipfile.ZipInfo]:
    if MANIFEST not in archive.namelist():
        raise BadInput(f"{bundle} was not made by `recall backup --to`. For an export, use `recall import`.")
    members = [member for member in archive.infolist() if not member.filename.endswith("/")]
    for member in members:
        place, _, name = member.filename.partition("/")
        large = member.filename == DATABASE or (place == ATTACHMENTS and snapshots.SHA256.fullmatch(name))
        if not large and member.filename not in (MANIFEST, CONFIG, PROMPT, GOOGLE_TOKEN, GOOGLE_KEY):
            raise BadInput(f"{bundle} holds {quoted(member.filename)}, which has no place in a bundle.")
        if member.header_offset < 0:
            raise ValueError(f"{member.filename} would begin before the file does")
        # The other methods cannot be unpacked a little at a time.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise BadInput(f"{bundle} was packed again by another program. Use the file that Recall wrote.")
        most = MANIFEST_BYTES if member.filename == MANIFEST else SMALL_FILE_BYTES
        if not large and member.file_size > most:
            raise BadInput(f"{member.filename} in {bundle} is over the limit of {most // 10**6} MB.")
    size = sum(member.file_size for member in members)
    if size > max(UNPACKED_BYTES, UNPACKED_TIMES * bundle.stat().st_size):
        raise BadInput(f"{bundle} would unpack past the limit: 1 GB, or {UNPACKED_TIMES} times its size if more.")
    if size > shutil.disk_usage(folder).free:
        raise BadInput(f"{bundle} needs {size // 10**6:,} MB, more than is free on the disk. Free some space.")
    match json.loads(archive.read(MANIFEST)):
        case {"format": int(version)} if version > FORMAT:
            raise BadInput(f"{bundle} was written by a newer Recall. Upgrade Recall.")
        case {"files": list(names)}:
            if lacking := {DATABASE, *map(str, names)} - set(archive.namelist()):
                raise ValueError(f"it lacks {quoted(min(lacking))}")
        case _:
            raise ValueError("its list of files is unreadable")
    return members


def write(target: Path, files: dict[str, Path], now: datetime, **details: object) -> None:
    """Zip the files, with a manifest that has the `details`. `target` appears only once it has been read back."""
    manifest = {"format": FORMAT, "created": now.isoformat(timespec="seconds"), "files": list(files), **details}
    # Named after the diary, since a bundle's own name may change with the time.
    with sole_draft(target.with_name(f".recall-{zlib.crc32(bytes(files[DATABASE].parent)):08x}.partial")) as new:
        with (
            written_through(new) as file,
            zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as archive,
        ):
            archive.writestr(MANIFEST, json.dumps(manifest, indent=1, ensure_ascii=False))
            for name, path in files.items():
                # Photos do not shrink.
                archive.write(path, name, zipfile.ZIP_STORED if name.startswith(ATTACHMENTS) else None)
        with zipfile.ZipFile(new) as archive:
            if damaged := archive.testzip():
                raise BadInput(f"{damaged} did not read back from {target.parent}. Check that disk.")
        new.replace(target)
