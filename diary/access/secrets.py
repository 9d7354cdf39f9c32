"""The owner's changes to the guardian and coding secrets. Only hashes are stored; each secret is returned once."""

from collections.abc import Iterable

from sqlalchemy import delete

from diary.access import gate
from diary.access.gate import GUARDED
from diary.config import ConfigFile, spelling
from diary.errors import BadInput
from diary.store import database
from diary.store.database import Database
from diary.store.tables import web_sessions

KEYS = {"guardian": "guardianSecretHash", "coding": "codingSecretHash"}


def missing(config_file: ConfigFile) -> list[str]:
    config = config_file.current()
    hashes_by_name = {"guardian": config.guardian_secret_hash, "coding": config.coding_secret_hash}
    return [name for name, stored in hashes_by_name.items() if not stored]


def renew(config_file: ConfigFile, db: Database, names: Iterable[str]) -> dict[str, str]:
    made = {name: gate.new_secret(name) for name in names}
    with config_file.edit() as data:
        for name, secret in made.items():
            data[spelling(data, KEYS[name])] = gate.sha256(secret)
    with db.write() as conn:
        database.put(conn, GUARDED, "yes")
    return made


def clear(config_file: ConfigFile, db: Database) -> None:
    """Remove the secrets, which is the one way to make every caller privileged again."""
    with config_file.edit() as data:
        if data.get(spelling(data, "scopes")):
            raise BadInput("Scopes exist, and their users would see everything. Run `recall scope remove` first.")
        for key in KEYS.values():
            data.pop(spelling(data, key), None)
    with db.write() as conn:
        database.put(conn, GUARDED, None)
        # Those from before the first secret would stand again.
        conn.execute(delete(web_sessions))
