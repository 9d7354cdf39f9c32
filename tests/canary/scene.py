"""A copy of the planted folder with all that serves it, which can be looked into and put back as it was."""

import pickle
import re
from contextlib import ExitStack, closing, contextmanager
from uuid import uuid4

from sqlalchemy import select
from starlette.responses import PlainTextResponse

from diary import records
from diary.search import index
from diary.store import sqlite3
from tests.canary import planting, world
from tests.standins import rohlik
from tests.support import configure
from tests.support.http import running, serving
from tests.support.memory import make_repo

GATEWAY = "second"

# Derived, or written by every call.
_BOOKKEEPING = re.compile(r"sqlite_|search_|alembic_|activity$")
# Which rows no lesser caller may change, in the tables that let callers in.
_CREDENTIALS = {
    "api_keys": "1",
    "scopes": "1",
    "settings": "key NOT IN ('index_epoch', 'web_seed')",
    "oauth_clients": "name LIKE 'canary%'",
    "oauth_grants": "id = 1",
    "oauth_tokens": "grant_id = 1",
    "web_sessions": "id <= 2",
}


class Scene:
    def __init__(self, site, repo, shop, behind, db, stack):
        self.site, self.home, self.repo, self.shop, self.enter = site, site.home, repo, shop, stack.enter_context
        self._behind, self._db = behind, db
        tables = [name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        self.columns = {name: {row[1]: row[2] for row in db.execute(f"PRAGMA table_info({name})")} for name in tables}
        self._tables = [name for name in tables if not _BOOKKEEPING.match(name)]
        self._stock = (self.home.config_file.folder / planting.SHOP_FILE).read_bytes()
        self._restock()

    def select(self, sql):
        return [value for (value,) in self._db.execute(sql)]

    def settle(self):
        """Make the present state the one to rewind to."""
        self._config, self._copies, self._rows = self.home.config_file.path.read_bytes(), {}, {}
        self._copies[None], self._stock = self._copy(), planting.state_of(self.shop)
        self._now = None, self._version()
        self.shop.seen.clear()

    def rewind(self, only_for=None):
        """With `only_for`, to a diary that never held anything but what that reader may see."""
        if only_for not in self._copies:
            self.rewind()
            self._strip(only_for)
            self._copies[only_for] = self._copy()
        elif self._now != (only_for, self._version()):
            # A new epoch makes the search forget what it holds in memory.
            self._copies[only_for].execute("UPDATE settings SET value = ? WHERE key = 'index_epoch'", [uuid4().hex])
            self._copies[only_for].backup(self._db, sleep=0.001)
        self._now = only_for, self._version()
        if self.home.config_file.path.read_bytes() != self._config:
            self.home.config_file.path.write_bytes(self._config)
        if self.shop.seen:
            self._restock()
        self._behind.clear()

    def touched(self, reader):
        """What was changed or reached since the rewind that is not `reader`'s. For `anyone`, whatever was."""
        found = {"the shop"} if self.shop.seen else set()
        found |= {"the server behind the gateway"} if self._behind else set()
        found |= {"the config"} if self.home.config_file.path.read_bytes() != self._config else set()
        if self._now != (None, self._version()):
            if reader not in self._rows:
                self._rows[reader] = self._foreign_rows(self._copies[None], reader)
            found |= {table for table, _ in self._rows[reader] ^ self._foreign_rows(self._db, reader)}
        return found

    def _restock(self):
        vars(self.shop).update(pickle.loads(self._stock))
        self.shop.seen.clear()

    def _version(self):
        return self._db.execute("PRAGMA data_version").fetchone()

    def _copy(self):
        copy = self.enter(closing(sqlite3.connect(":memory:", isolation_level=None)))
        self._db.backup(copy)
        return copy

    def _foreign(self, table, reader):
        """The SQL condition for the rows that are not `reader`'s. A table that names no audience is the owner's."""
        if table in _CREDENTIALS:
            return "1" if reader == "anyone" else _CREDENTIALS[table]
        if reader in (None, "anyone"):
            return "1"
        if "restricted" in self.columns[table]:
            return f"restricted OR scope IS NOT {'NULL' if reader == 'coding' else repr(reader)}"
        if table == "transcript_sessions":
            return "reason IS NOT NULL" if reader == "coding" else "1"
        parents = [(row[3], row[2]) for row in self._db.execute(f"PRAGMA foreign_key_list({table})")]
        return (
            " OR ".join(f"{by} IN (SELECT id FROM {to} WHERE {self._foreign(to, reader)})" for by, to in parents) or 1
        )

    def _foreign_rows(self, db, reader):
        """With those that are the reader's and hold another's mark, so that copying one out counts as a change."""
        found = set()
        for table in self._tables:
            names = ", ".join(f'"{name}"' for name in self.columns[table] if name != "last_used")
            for row in db.execute(f"SELECT {self._foreign(table, reader)}, {names} FROM {table}"):
                if row[0] or world.leaked(str(row), reader):
                    found.add((table, row))
        return found

    def _strip(self, reader):
        self._db.execute("PRAGMA foreign_keys = ON")
        self._db.execute("BEGIN IMMEDIATE")
        self._db.execute("PRAGMA defer_foreign_keys = ON")
        for table in set(self._tables) - set(_CREDENTIALS):
            self._db.execute(f"DELETE FROM {table} WHERE {self._foreign(table, reader)}")
        self._db.execute("COMMIT")
        with self.home.db.write() as conn:
            left = {(kind.name, ref) for kind in records.KINDS for ref in conn.scalars(select(kind.table.c.id))}
            for kind, ref in set(self._db.execute("SELECT kind, ref FROM search_documents")) - left:
                index.remove(conn, kind, ref)


@contextmanager
def staged(folder, clock):
    behind = []

    async def backend(scope, receive, send):
        if scope["type"] == "http":
            behind.append(scope["path"])
            await PlainTextResponse("canaryownerbackend")(scope, receive, send)

    with ExitStack() as stack:
        shop, target = stack.enter_context(rohlik.running()), stack.enter_context(running(backend))
        proxy = {"prefix": GATEWAY, "target": target.replace("//", "//user:canarynobodypassword@")}
        configure(folder, **shop.config, mcpProxies=[proxy])
        site = stack.enter_context(serving(folder, clock))
        db = stack.enter_context(closing(sqlite3.connect(folder / "recall.db", isolation_level=None, timeout=60)))
        db.execute("PRAGMA synchronous = OFF")
        yield Scene(site, make_repo(folder.parent / "shop"), shop, behind, db, stack)
