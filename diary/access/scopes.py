"""Scopes: spaces of their own for collaborators. The config holds their secrets, the database their names."""

import re
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, false, select, update
from sqlalchemy.dialects.sqlite import insert

from diary import limits
from diary.access import gate
from diary.access.caller import ALL_SCOPES, Caller
from diary.access.gate import Gate
from diary.config import ConfigFile, spelling
from diary.errors import BadInput, NotFound, did_you_mean, quoted
from diary.store.database import Database
from diary.store.tables import api_keys, day_notes, entries, scopes

_NAME = re.compile(r"\w[\w.-]{0,63}")


def listed(config_file: ConfigFile, db: Database) -> dict[str, bool]:
    """Map every scope there has been to whether its secret still opens it."""
    configured = {scope.name for scope in config_file.current().scopes}
    with db.read() as conn:
        removed = {name: at is not None for name, at in conn.execute(select(scopes))}
    return {name: name in configured and not removed.get(name) for name in sorted(configured | set(removed))}


def add(config_file: ConfigFile, db: Database, name: str, *, reuse: bool = False) -> str:
    check_name(name)
    if not config_file.current().guardian_secret_hash:
        raise BadInput("A scope needs a guardian secret, or you would lock yourself out. Run `recall secret set`.")
    secret = gate.new_secret("scope")
    with config_file.edit() as data:
        for other, active in listed(config_file, db).items():
            if other.casefold() != name.casefold():
                continue
            if active:
                raise BadInput(f"The scope {other} exists. For a new secret, run `recall secret set --scope {other}`.")
            if not reuse or other != name:
                raise BadInput(
                    f"The name {other} is reserved: it belonged to a removed scope, whose entries are kept. "
                    f"Choose another, or open those entries to the new secret with `recall scope add {other} --reuse`."
                )
        # A scope that was taken out of the config by hand has left keys, which must not come back to life.
        _revoke_keys(db, name)
        data[spelling(data, "scopes")] = [*_without(data, name), {"name": name, "secretHash": gate.sha256(secret)}]
    _record(db, name, removed_at=None)
    return secret


def renew(config_file: ConfigFile, db: Database, name: str) -> str:
    secret = gate.new_secret("scope")
    with config_file.edit() as data:
        require_active(config_file, db, name)
        for scope in data[spelling(data, "scopes")]:
            if scope[spelling(scope, "name")] == name:
                scope[spelling(scope, "secretHash")] = gate.sha256(secret)
    return secret


def remove(gate: Gate, caller: Caller, name: str) -> int:
    """Shut the scope's users out and reserve its name. Returns how many API keys that revoked."""
    caller.require_privilege("remove a scope")
    config_file, db = gate.config_file, gate.db
    with config_file.edit() as data:
        _require_among(name, list(listed(config_file, db)))
        # The database first: from here on the secret is dead, even if the config cannot be saved.
        _record(db, name, removed_at=gate.clock())
        revoked = _revoke_keys(db, name)
        data[spelling(data, "scopes")] = _without(data, name)
    return revoked


def check_name(name: str) -> None:
    if not _NAME.fullmatch(name):
        raise BadInput(f"{quoted(name)} cannot name a scope. Use up to 64 letters, digits, dots, - and _.")


def require_active(config_file: ConfigFile, db: Database, name: str) -> None:
    _require_among(name, [other for other, active in listed(config_file, db).items() if active])


def require_known(conn: Connection, scope: str | None) -> None:
    """Refuse a mistyped scope, in which writing would vanish from view. Only for a scope the caller may name."""
    if not scope:
        return
    if scope == ALL_SCOPES:
        raise BadInput("scope='*' is for reading. Name one scope, or leave scope out.")
    limits.utf8(scope, "scope")
    known: list[str] = list(conn.scalars(select(scopes.c.name)))
    if scope not in known and not any(
        conn.scalar(select(table.c.id).where(table.c.scope == scope).limit(1)) for table in (entries, day_notes)
    ):
        _require_among(scope, known)


def _require_among(name: str, known: list[str]) -> None:
    if name not in known:
        raise NotFound(f"There is no scope {quoted(name)}.{did_you_mean(name, known)} See `recall scope list`.")


def _without(data: dict[str, Any], name: str) -> list[dict[str, Any]]:
    return [scope for scope in data.get(spelling(data, "scopes")) or [] if scope[spelling(scope, "name")] != name]


def _revoke_keys(db: Database, name: str) -> int:
    live = (api_keys.c.scope == name) & (api_keys.c.revoked == false())
    with db.write() as conn:
        return conn.execute(update(api_keys).where(live).values(revoked=True)).rowcount


def _record(db: Database, name: str, removed_at: datetime | None) -> None:
    with db.write() as conn:
        conn.execute(insert(scopes).prefix_with("OR REPLACE").values(name=name, removed_at=removed_at))
