"""Merges in a database that another program put in the open diary's place, and tells the owner.

The diary that was open stays in charge of ids, keys and logins. What only the other has comes in as an import, and
restricted, since it may be something that the owner has hidden or erased here.

An entry with other words is added beside the present one, and one that is restricted in the other file becomes
restricted here.
"""

import json
import logging
import shlex
import shutil
import time
from collections import defaultdict
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

from sqlalchemy import Table
from sqlalchemy.exc import DBAPIError

from diary.access.caller import OWNER, Caller
from diary.errors import Damaged, RecallError, StoreError
from diary.files import make_private, private_folder, scratch_folder
from diary.home import Home
from diary.journal import attachments
from diary.store import copying, database, opening, replacement, snapshots, sqlite3
from diary.store.database import explained
from diary.words import plural

log = logging.getLogger(__name__)

NOTICE = "merge_notice"
POLL_SECONDS, RETRY_SECONDS = 1.0, 60.0
# A file that cannot be read and is younger than this may still be being copied.
COPYING_SECONDS = 5.0

_ADVICE = "Keep Recall's folder out of file sync; `recall setup --url` shares one diary between machines."


def merge_incoming(home: Home) -> None:
    """Merge each file that is waiting. After an error it is still waiting."""
    # Taking a connection is what notices a file. A failure here is for whoever uses the database next to report.
    with suppress(StoreError):
        home.db.peek("SELECT 1", {})
    if not home.db.incoming.exists() or not _waiting(home) or home.db.moved_to():
        return
    with home.db.lock("merge"):
        for file in _waiting(home):
            _merge(home, file)
        with suppress(OSError), replacement.alone(home.db.path.resolve()):
            home.db.incoming.rmdir()


def try_merging(home: Home) -> bool:
    """Merge, and log a failure. Returns whether there was none."""
    try:
        merge_incoming(home)
    except (RecallError, OSError) as error:
        log.warning("The database in %s is still to be merged: %s", home.db.incoming, error)
        return False
    return True


def before_call(home: Home) -> None:
    """Merge, so that the call sees both sides. Only damage stops the call: a write to that file might not last."""
    try:
        merge_incoming(home)
    except Damaged:
        raise
    except (RecallError, OSError):
        pass  # the background thread logs it, and tries again


def notice(home: Home, caller: Caller, *, seen: bool = True) -> str | None:
    """Return what the owner has not yet been told of a merge. Once it is `seen`, it is not returned again."""
    with suppress(StoreError):
        if caller.privileged and (untold := database.get(home.db, NOTICE)):
            if not seen:
                return untold
            with home.db.write(wait=1) as conn:
                untold = database.get(conn, NOTICE)
                database.put(conn, NOTICE, None)
            return untold
    return None


def _waiting(home: Home) -> list[Path]:
    return sorted(home.db.incoming.glob("*.db"))


def _merge(home: Home, file: Path) -> None:
    in_place = file.name.startswith(replacement.MARK)
    if in_place and (fault := copying.damage(home.db.path)):
        raise Damaged(home.db.path, f"another program wrote over it while it was open: {fault}")
    backups = private_folder(home.config_file.folder / snapshots.FOLDER)
    with scratch_folder(home.db.incoming / "scratch") as scratch:
        try:
            export = _export(home, file, scratch)
        except (StoreError, DBAPIError, sqlite3.Error, ValueError) as error:
            if 0 <= time.time() - file.stat().st_mtime < COPYING_SECONDS:
                return
            cause = error.fault if isinstance(error, Damaged) else "it is not a diary that this Recall can read"
            outcome, usable = f"That file could not be merged ({cause}).", False
        else:
            outcome, usable = _import(home, export, scratch), not in_place
    # Not as a snapshot: a repair would take it for this diary's latest state.
    kept = snapshots.new_path(backups, home.clock(), "set-aside")
    own = (
        f"Another program wrote over {home.db.path} while Recall had it open. Look over what you wrote here lately: "
        "some may be gone, and `recall backup list` shows whether a backup may have it."
        if in_place
        else f"Another program replaced {home.db.path} while Recall had it open. All that was written here is kept."
    )
    told = f"{own} {outcome} It is kept as {kept} until you delete it. {_ADVICE}"
    if usable:
        told += f" If you meant it to be the diary, run `recall restore {shlex.quote(str(kept))} --with-access`."
    log.warning("%s was replaced while it was open. The other file is kept as %s.", home.db.path, kept)
    with home.db.write() as conn:
        database.put(conn, NOTICE, "\n".join(filter(None, [database.get(conn, NOTICE), told])))
    for suffix in ("-wal", ""):
        if (part := Path(f"{file}{suffix}")).exists():
            make_private(Path(shutil.move(part, f"{kept}{suffix}")))
    Path(f"{file}-shm").unlink(missing_ok=True)
    # So that the sync tool's next copy has both sides.
    with explained(home.db.path), closing(home.db.connect()) as raw:
        raw.execute("PRAGMA wal_checkpoint(PASSIVE)")
    file.with_suffix("").unlink(missing_ok=True)  # the mark of one that was written in place


def _export(home: Home, file: Path, scratch: Path) -> Path:
    from diary.exports.export import write_export

    copy, export = scratch / "other.db", scratch / "other.jsonl"
    copying.snapshot(file, copy)
    if opening.identify(copy) == opening.EMPTY:
        raise opening.ForeignDatabase
    opening.upgrade_copy(copy, home.home_zone().key)
    with opening.opened(copy) as other:
        write_export(replace(home, db=other), OWNER, export, None, None)
    return export


def _import(home: Home, export: Path, scratch: Path) -> str:
    """Import the other database's export, restricted, and word what came of it."""
    from diary import records
    from diary.imports import pipeline
    from diary.kinds import lines
    from diary.kinds.import_run import Run
    from integrations.formats import source
    from integrations.formats.records import Options

    folder, kinds = private_folder(scratch / "export"), records.by_line()
    attached, hidden = private_folder(folder / lines.FILES), defaultdict[Table, set[int]](set)
    with export.open(encoding="utf-8") as file, (folder / lines.FILE).open("w", encoding="utf-8") as out:
        out.write(next(file))  # the header
        with home.db.read() as conn:
            for line in map(json.loads, file):
                kind = kinds[line["type"]]
                if not (merged := kind.merged(conn, line)):
                    continue
                if line.get("restricted") and (number := kind.open_here(conn, line)):
                    hidden[kind.table].add(number)
                for name in (each["sha256"] for each in line.get("attachments", ())):
                    # The import warns of any that it does not find.
                    with suppress(OSError):
                        (attached / name).hardlink_to(attachments.path(home, name))
                out.write(json.dumps(merged) + "\n")
    run = Run(home, OWNER, f"another {home.db.path.name}", dry=False, scope=None, restricted=None)
    with source.opened(folder) as files:
        pipeline.bring_in(run, files, Options(home.home_zone()))

    report = run.report
    added = ", ".join(f"{kind}: {counts['added']:,}" for kind, counts in report.kinds.items() if counts["added"])
    said = [
        f"What only the other file had is added, for you alone ({added})." if added else "The other had nothing new."
    ]
    with home.db.write() as conn:
        for kind in records.KINDS:
            if count := len(hidden[kind.table]):
                kind.hide(conn, hidden, home.clock())
                said.append(
                    f"{plural(kind.noun).capitalize()} that are restricted there are now restricted here ({count:,})."
                )
    home.search.after_write()
    if report.skipped:
        said.append(f"Records that could not be read: {report.skipped:,}.")
    return " ".join(said + report.warnings)
