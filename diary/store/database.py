"""Transactions on one SQLite file that many processes share, its errors in plain words, and its settings table."""

import json
import os
import shutil
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any, cast

from filelock import FileLock, Timeout
from sqlalchemy import (
    ColumnElement,
    Connection,
    QueuePool,
    Select,
    create_engine,
    delete,
    event,
    func,
    insert,
    literal_column,
    select,
)
from sqlalchemy.exc import DBAPIError, DisconnectionError
from sqlalchemy.pool import ConnectionPoolEntry

from diary import cancelling
from diary.errors import FREE_SPACE, MAKE_WRITABLE, Damaged, Elsewhere, IndexLost, StoreError, Unwritable
from diary.store import activity_writer, contention, integrity, read_only, replacement, sqlite3
from diary.store.tables import settings

BUSY_SECONDS = 120
# A new connection reads the whole schema, which costs more than most calls.
KEPT_CONNECTIONS = 16

_PRAGMAS = ("synchronous=FULL", "foreign_keys=ON", "cache_size=-16000", f"journal_size_limit={contention.WAL_BYTES}")
_REMEDIES = {
    "SQLITE_FULL": FREE_SPACE,
    "SQLITE_READONLY": MAKE_WRITABLE,
    "SQLITE_CANTOPEN": "Check that it exists and that its folder is writable",
    "SQLITE_IOERR": "Check the disk and its free space",
    "SQLITE_BUSY": "Another program is holding it. Let that program finish, or close it, and try again",
}

# Tables that hold nothing of the diary: the index, who may read it and who did, and the guards of a grocery checkout.
_MACHINERY = (
    *("sqlite_", "search_", "memory_cues", "settings"),
    *("scopes", "api_keys", "oauth_", "web_sessions", "activity"),
    *("grocery_codes", "grocery_checkouts"),
)
_CHANGES = (sqlite3.SQLITE_INSERT, sqlite3.SQLITE_UPDATE, sqlite3.SQLITE_DELETE)

_VALUES: Select[Any] = select(literal_column("value"))
_GET = "SELECT value FROM settings WHERE key = :key"


class Database:
    def __init__(
        self, path: Path, revision: str, remote: Callable[[], str | None] = lambda: None, *, read_only: bool = False
    ) -> None:
        """Connect lazily. `remote` gives the address of the server that the config names, if it names one."""
        self.path = path
        self.read_only = read_only
        """Its disk is full or read-only, so nothing may be written in the home, not even a lock."""
        self._revision = revision
        self._repair_folder = repair_folder(path)
        self._links: replacement.Links | None = None
        self.incoming = replacement.incoming_of(path)
        """The folder where files wait that another program has put in this one's place."""
        self._remote = remote
        self._local_writes = False
        self._writers = threading.Lock()
        # Parameters are diary text, and must not reach a log through a traceback.
        self._engine = create_engine(
            "sqlite://",
            module=sqlite3.dbapi,
            creator=self.connect,
            poolclass=QueuePool,
            pool_size=KEPT_CONNECTIONS,
            max_overflow=-1,
            pool_use_lifo=True,
            hide_parameters=True,
        )
        event.listen(self._engine, "checkout", self._follow_file)
        event.listen(self._engine, "checkin", self._drop_spare_cache)
        event.listen(self._engine, "checkin", self._note_checkpoint)

    def hold_in_place(self) -> None:
        """Guard the file against replacement: one that another program puts in its place goes to `incoming`."""
        self._links = replacement.Links(self.path)
        self._engine.dispose()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """Begin a read transaction, which sees all that any process has committed."""
        with self.unchecked(write=False) as conn:
            self._check_revision(conn)
            yield conn

    @contextmanager
    def write(self, wait: float | None = None, *, urgent: bool = False) -> Iterator[Connection]:
        """Begin a write transaction. It holds the lock from the start, so no model or network call belongs inside.

        Bookkeeping gives up after `wait` seconds, with a `StoreError`. An `urgent` write, which readers wait for, does
        not queue behind this process's others.
        """
        server = self.moved_to()
        began = self.unchecked(write=True, wait=wait, urgent=urgent)
        with began as conn, _frozen(conn, server) if server else nullcontext():
            self._check_revision(conn)
            before = contention.wal_size(self.path)
            yield conn
            if wait is None:
                cancelling.point_of_no_return()
            # In this order: a repair puts the new file in place before it removes its folder.
            if self._under_repair():
                raise StoreError(f"Nothing was saved: {self.path} is being repaired. Try again when that has ended.")
            if self._file(conn.info["inode"])[0] != conn.info["inode"]:
                raise StoreError(f"Nothing was saved: {self.path} was replaced or removed just now. Try again.")
        if wait is None and contention.wal_overgrew(before, contention.wal_size(self.path)):
            self._truncate_wal()

    def moved_to(self) -> str | None:
        """Return the address of the server that holds the diary, if this file no longer does."""
        return None if self._local_writes else self._remote()

    def allow_local_writes(self) -> None:
        """Let this process write here even though the diary is on a server."""
        self._local_writes = True

    def require_local(self) -> None:
        """Refuse if the diary is on a server: before long work, or a change that `write` would not catch."""
        if server := self.moved_to():
            raise _elsewhere(server)

    @contextmanager
    def unchecked(self, *, write: bool, wait: float | None = None, urgent: bool = False) -> Iterator[Connection]:
        """Begin a transaction without checking the schema's revision, as migrations need."""
        queues = write and wait is None and not urgent
        turn = contention.turn(self._writers, BUSY_SECONDS) if queues else nullcontext(BUSY_SECONDS)
        with turn as left, explained(self.path), self._engine.begin() as conn:
            if not write:
                driver(conn).execute("BEGIN")
            elif wait is None:
                contention.begin(driver(conn), left, self._give_way)
            else:
                contention.begin(driver(conn), wait)
            yield conn

    def peek(self, sql: str, parameters: Mapping[str, object]) -> Any:
        """Read one value at a tenth of the cost of `read`, for bookkeeping that every call looks at."""
        with explained(self.path), closing(self._engine.raw_connection()) as conn:
            rows = conn.execute(sql, parameters).fetchall()
        return rows[0][0] if rows else None

    def lock(self, job: str) -> FileLock:
        return job_lock(self.path, job)

    def close(self) -> None:
        activity_writer.flush(wait=0.05)
        with self._links.closing() if self._links else nullcontext():
            self._links = None
            self._engine.dispose()

    def _truncate_wal(self) -> None:
        """Truncate the WAL if possible. The write has committed, so nothing here may fail it."""
        with suppress(DBAPIError, sqlite3.Error, OSError), self._wal_lock(), self._engine.connect() as conn:
            contention.truncate_wal(driver(conn), contention.TRUNCATE_SECONDS)

    def _give_way(self) -> None:
        """Wait for whoever is truncating the WAL, who would seldom get the write lock among many writers."""
        if contention.wal_size(self.path) > contention.WAL_BYTES:
            with suppress(OSError), self._wal_lock():
                pass

    def _wal_lock(self) -> AbstractContextManager[object]:
        """Take the lock on truncating the WAL. Raises `TimeoutError`, which is an `OSError`."""
        return self.lock("log").acquire(timeout=contention.TRUNCATE_SECONDS, poll_interval=0.01)

    def connect(self) -> sqlite3.Connection:
        """Open a connection outside the pool, for what cannot run in a transaction."""
        replacement.put_back(self.path)
        require_bytes(self.path)
        options = {"timeout": BUSY_SECONDS, "isolation_level": None, "check_same_thread": False}
        if self.read_only:
            return read_only.connect(self.path, **options)
        # `rw` never creates the file: an empty one in a lost diary's place would hide the loss.
        conn = replacement.connect(self.path, "rw", **options)
        for pragma in _PRAGMAS:
            conn.execute(f"PRAGMA {pragma}")
        if links := self._links:
            links.renew()
        return conn

    def _follow_file(self, _conn: object, record: ConnectionPoolEntry, _proxy: object) -> None:
        """Drop a connection whose file was deleted, cut or overwritten. Nobody would read its writes again."""
        inode, size = self._file(record.info.get("inode"))
        if self._links and "watch" not in record.info:
            record.info["watch"] = replacement.Watch(self.path)
        if self._links and record.info["watch"].noticed():
            raise DisconnectionError
        if record.info.setdefault("inode", inode) != inode or size < record.info.get("size", 0):
            raise DisconnectionError
        record.info["size"] = size

    def _drop_spare_cache(self, conn: sqlite3.Connection | None, _record: object) -> None:
        """Free a returned connection's pages, unless it is the last one back, which is sure to be reused."""
        if conn and cast(QueuePool, self._engine.pool).checkedout() > 1:
            with suppress(sqlite3.Error):  # its write may have committed
                conn.execute("PRAGMA shrink_memory")

    def _note_checkpoint(self, _conn: object, record: ConnectionPoolEntry) -> None:
        """Look for an overwrite after each use, since a write's checkpoint would hide it from the next look."""
        if (watch := record.info.get("watch")) and watch.noticed():
            record.invalidate()

    def _file(self, known: int | None) -> tuple[int | None, int]:
        """Return the file's inode and size, after undoing any replacement of inode `known`."""
        try:
            if (found := self.path.stat()).st_ino != known:
                replacement.put_back(self.path)
                found = self.path.stat()
        except OSError:
            return None, 0
        return found.st_ino, found.st_size

    def _under_repair(self) -> bool:
        """Whether a repair is running. One that was killed has left its folder without a lock: that is removed."""
        if self._repair_folder.exists():
            try:
                with self.lock("repair").acquire(blocking=False):
                    shutil.rmtree(self._repair_folder, ignore_errors=True)
            except Timeout:
                return True
        return False

    def _check_revision(self, conn: Connection) -> None:
        if driver(conn).execute("SELECT version_num FROM alembic_version").fetchall() != [(self._revision,)]:
            raise StoreError("A newer Recall has upgraded the database. Nothing was changed: restart this server.")


def job_lock(database: Path, job: str) -> FileLock:
    """Return the lock that lets one thread of one process do `job`. The system frees it when its holder dies."""
    return FileLock(database.with_name(f"{database.name}.{job}.lock"), mode=0o600)


def repair_folder(database: Path) -> Path:
    return database.with_name(f"{database.name}.repairing")


def require_bytes(database: Path) -> None:
    """Raise `Damaged` for an empty file. SQLite would take it for a new database, and delete its WAL."""
    if database.exists() and database.stat().st_size <= 1:
        raise Damaged(database, "the file is empty")


def driver(conn: Connection) -> sqlite3.Connection:
    """Return the transaction's raw connection, which saves SQLAlchemy's cost on the paths that run most."""
    raw: Any = conn.connection.dbapi_connection
    return raw  # type: ignore[no-any-return]


def one_of(column: ColumnElement[Any], values: Iterable[int | str]) -> ColumnElement[bool]:
    """Build `column IN values` for any number of values. SQLite limits how many parameters a statement has."""
    return column.in_(_VALUES.select_from(func.json_each(json.dumps(list(values)))))


@contextmanager
def explained(path: Path) -> Iterator[None]:
    """Turn the failures that an owner can mend into messages for them."""
    try:
        yield
    except (DBAPIError, sqlite3.Error) as error:
        cause = error.orig if isinstance(error, DBAPIError) else error
        family = sqlite3.code_of(cause)
        if integrity.is_index_fault(cause) or (family == "SQLITE_CORRUPT" and _only_index_is_damaged(path)):
            raise IndexLost from None
        if family == "SQLITE_CORRUPT":
            raise Damaged(path, cause) from None
        if family == "SQLITE_NOTADB":
            raise Damaged(path, f"{cause}; if it never was your diary, set RECALL_HOME elsewhere") from None
        if str(cause).startswith("Could not decode to UTF-8"):  # the rest of that message is the text
            raise Damaged(path, "a text is garbled") from None
        if str(cause) == "unsupported file format":
            raise Damaged(path, "its header is garbled") from None
        if family not in _REMEDIES:
            raise
        kind = Unwritable if family in read_only.DISK_CODES else StoreError
        raise kind(f"Cannot use {path}: {cause}. {_remedy(path.parent, family)}.") from None
    except UnicodeDecodeError as error:
        # Python raises this in place of an error of SQLite's that quotes the garbled bytes.
        if error.object.startswith(b"malformed database schema"):
            raise Damaged(path, "its schema is garbled") from None
        raise
    except (ValueError, TypeError):
        _require_fitting_cells(path)
        raise


def get(source: Connection | Database, key: str) -> str | None:
    """Read a value from the settings table."""
    value: str | None
    if isinstance(source, Database):
        value = source.peek(_GET, {"key": key})
    else:
        (value,) = driver(source).execute(_GET, {"key": key}).fetchone() or (None,)
    return value


def put(conn: Connection, key: str, value: str | None) -> None:
    """Store a value in the settings table. None removes it."""
    if value is None:
        conn.execute(delete(settings).where(settings.c.key == key))
    else:
        conn.execute(insert(settings).prefix_with("OR REPLACE").values(key=key, value=value))


@contextmanager
def _frozen(conn: Connection, server: str) -> Iterator[None]:
    """Have SQLite refuse every change to the diary's tables, present and future, so that it never splits in two."""
    denied = False

    def authorize(action: int, table: str | None, _column: object, schema: str | None, _trigger: object) -> int:
        nonlocal denied
        if action in _CHANGES and schema == "main" and not str(table).startswith(_MACHINERY):
            denied = True
            return sqlite3.SQLITE_DENY
        return sqlite3.SQLITE_OK

    raw = driver(conn)
    raw.set_authorizer(authorize)
    try:
        yield
    except (DBAPIError, sqlite3.Error):
        if denied:
            raise _elsewhere(server) from None
        raise
    finally:
        raw.set_authorizer(None)


def _elsewhere(server: str) -> Elsewhere:
    return Elsewhere(
        f"Nothing was saved: this machine's diary is on {server}, and writing here would split it in two. "
        "Write there, or run `recall setup --local` to use the local diary again."
    )


def _only_index_is_damaged(path: Path) -> bool:
    """Whether the file's only fault is in the search index. FTS5 words some as it would a damaged file."""
    with suppress(sqlite3.Error, UnicodeDecodeError), closing(replacement.connect(path, "ro")) as conn:
        return integrity.is_index_fault(integrity.verdict(conn, quick=True))
    return False


def _require_fitting_cells(path: Path) -> None:
    """Raise `Damaged` if a stored value is garbled. Reading one raises what a fault in the code would."""
    with suppress(sqlite3.Error, UnicodeDecodeError), closing(replacement.connect(path, "ro")) as conn:
        if fault := integrity.fault(conn):
            raise Damaged(path, fault) from None


def _remedy(folder: Path, family: str) -> str:
    """Word the next step after an error. SQLite has one code for many causes, so the folder is checked."""
    if family in ("SQLITE_CANTOPEN", "SQLITE_IOERR") and folder.is_dir():
        if not os.access(folder, os.W_OK):
            return MAKE_WRITABLE
        if shutil.disk_usage(folder).free < read_only.FULL_BYTES:
            return FREE_SPACE
    return _REMEDIES[family]
