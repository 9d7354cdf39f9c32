"""The passwords and keys that a home holds in the clear. An unencrypted bundle leaves them out."""

from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from diary import addresses
from diary.access import second_factor
from diary.config import drop_unused, spelling
from diary.config.keys import GOOGLE_TOKEN
from diary.store import compacting, opening, settings
from diary.store.database import Database
from diary.transfer.backup.safeguards import WEB_SEED


@dataclass(frozen=True)
class Credential:
    what: str
    how: str
    """To set it again."""
    goes_with: tuple[str, ...] = ()
    """The settings that say where it is sent. They stay with it, so that a bundle cannot have it sent elsewhere."""


GOOGLE, AUTHENTICATOR = GOOGLE_TOKEN, second_factor.SEED
IN_CONFIG = {
    "rohlikPassword": Credential(
        "the shop's password", "rohlikPassword in config.json", ("rohlikUsername", "rohlikBaseUrl")
    ),
    "rohlikTotpSecret": Credential("the TOTP key for checkout codes", "`recall rohlik totp setup`"),
    "notifyUrls": Credential("the addresses for notifications", "notifyUrls in config.json"),
    "syncKey": Credential("the key for pushing health", "syncKey in config.json", ("syncServerUrl",)),
}
# An address is one only if it can carry a password.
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
    GOOGLE: Credential("the Google sign-in", "`recall fitbit auth`", ("googleHealthBaseUrl",)),
    AUTHENTICATOR: Credential("the authenticator for signing in to the pages", "`recall web totp setup`"),
}


def in_config(data: dict[str, Any]) -> list[str]:
    """The names of the credentials in a config's data."""
    found = [key for key in IN_CONFIG if data.get(spelling(data, key))]
    return found + [key for key in _ADDRESSES if _has_password(data.get(spelling(data, key)))]


def strip_config(data: dict[str, Any]) -> list[str]:
    """Take the credentials out of a config's data. Returns the names of those that it had."""
    found = in_config(data)
    # No restore takes `remote`, which has a key. The original's `memory` has those of its models.
    for key in (*found, "remote"):
        data.pop(spelling(data, key), None)
    drop_unused(data)
    return found


def strip_database(copy: Path) -> list[str]:
    """Take them out of a copy of the database, and out of its free space. Returns the names of those that it had."""
    with closing(Database(copy, opening.REVISIONS[-1])) as db:
        with db.write() as conn:
            found = [AUTHENTICATOR] if settings.get(conn, AUTHENTICATOR) else []
            for key in (*second_factor.SETTINGS, WEB_SEED):
                settings.put(conn, key, None)
        compacting.scrub(db)
    return found


def _has_password(value: object) -> bool:
    if isinstance(value, list):
        # The address of a hosted MCP server often has its key in the path.
        targets = [proxy[spelling(proxy, "target")] for proxy in value]
        return any(_has_password(url) or not addresses.is_loopback(urlsplit(url).hostname) for url in targets)
    return isinstance(value, str) and bool({"@", "?"} & set(value))
