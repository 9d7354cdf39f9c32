"""One-time links by which a chat's user adds files to one entry. Only a hash of each token is stored.

A link acts for the caller who asked for it, and only while that caller's key, login and secret stand.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from sqlalchemy import Connection, delete, insert, select

from diary.access import activity, admission, oauth, scopes
from diary.access.caller import Caller, Level
from diary.access.gate import MCP, SSE, new_secret, secret_hashes, sha256
from diary.errors import NotFound, Refused
from diary.home import Home
from diary.journal import attaching, entries
from diary.journal.attachments import Attachment
from diary.journal.uploads import Upload
from diary.store.tables import api_keys, upload_links

PATH = "/app/upload/{token}"
MINUTES = 30

_GONE = "This link has been used, or has run out. Ask in the chat for a new one."


@dataclass(frozen=True)
class Link:
    token_hash: str
    entry_id: int
    caller: Caller
    client: str | None


def make(home: Home, caller: Caller, entry_id: int) -> str:
    """Return the path of a new link. It is bound to the key or login of the call under way, if that has one."""
    call, token, now = activity.current(), new_secret("upload"), home.clock()
    new = insert(upload_links).values(
        token_hash=sha256(token),
        entry_id=entry_id,
        level=caller.level.value,
        maker_scope=caller.scope,
        client=call.client or "unknown" if call and call.door == "http" else None,
        fingerprint=_fingerprint(home, caller),
        expires_at=now + timedelta(minutes=MINUTES),
    )
    with home.db.write() as conn:
        entries.editable(conn, caller, entry_id)
        conn.execute(delete(upload_links).where(upload_links.c.expires_at <= now))
        conn.execute(new)
    return PATH.format(token=token)


def find(home: Home, token: str) -> Link:
    """Return the link if it still works. This does not spend it."""
    with home.db.read() as conn:
        row = conn.execute(select(upload_links).where(upload_links.c.token_hash == sha256(token))).first()
    if row and home.clock() < row.expires_at:
        caller = Caller(Level(row.level), row.maker_scope)
        in_use = not caller.scope or scopes.listed(home.config_file, home.db).get(caller.scope)
        if in_use and row.fingerprint == _fingerprint(home, caller) and _stands(home, row.client):
            return Link(row.token_hash, row.entry_id, caller, row.client)
    raise Refused(_GONE)


def use(home: Home, token: str, files: Sequence[Upload]) -> list[Attachment]:
    """Add the files, and spend the link. If they are refused, it can be tried again."""
    link = find(home, token)
    activity.by(link.caller, link.client or "upload link")

    def spend(conn: Connection) -> None:
        if not conn.execute(delete(upload_links).where(upload_links.c.token_hash == link.token_hash)).rowcount:
            raise Refused(_GONE)

    try:
        return attaching.add(home, link.caller, link.entry_id, files, spend)
    except (NotFound, Refused):
        # What became of the entry is not for the link's holder to know.
        raise Refused(_GONE) from None


def _fingerprint(home: Home, caller: Caller) -> str:
    config = home.gate.config()
    return sha256(repr((home.gate.guarded(config), secret_hashes(config).get(caller))))


def _stands(home: Home, client: str | None) -> bool:
    match (client or "").split():
        case []:
            return True
        case ["anyone"]:
            return admission.is_open(home.gate)
        case ["grant", number]:
            return any(oauth.stands(home.gate, int(number), endpoint) for endpoint in (MCP, SSE))
        case ["key", number]:
            with home.db.read() as conn:
                return conn.scalar(select(api_keys.c.revoked).where(api_keys.c.id == int(number))) is False
    return False
