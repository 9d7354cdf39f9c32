"""A repo's own facts as memories, kept in step with what a scan finds."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from sqlalchemy import delete, insert, select

from diary.access.caller import Audience, Caller, visible
from diary.errors import StoreError
from diary.home import Home
from diary.memory import drafts, reconciling, record, supersession
from diary.memory.drafts import Draft, Origin
from diary.memory.places import Place
from diary.memory.reconciling import SCAN
from diary.memory.record import REJECTED, STATED, SUPERSEDED, Event, Memory
from diary.memory.supersession import OUTDATED
from diary.store.tables import memories, memory_scans

RESCAN_AFTER = timedelta(days=1)


@dataclass(frozen=True)
class Scanned:
    current: list[Memory] = field(default_factory=list)
    added: list[Memory] = field(default_factory=list)
    outdated: list[Memory] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    """A sentence on each manifest that could not be parsed."""


def scan_is_due(home: Home, caller: Caller, workspace: str) -> bool:
    own = memory_scans.c.workspace == workspace, visible(caller.lowered(), memory_scans)
    with home.db.read() as conn:
        last: datetime | None = conn.scalar(select(memory_scans.c.at).where(*own))
    return last is None or home.clock() - last >= RESCAN_AFTER


def scan_if_due(home: Home, caller: Caller, where: Place) -> None:
    if where.name and where.root and not home.config.remote and scan_is_due(home, caller, where.name):
        with suppress(StoreError):
            scan(home, caller, where, wait=1)


def scan(home: Home, caller: Caller, where: Place, wait: float | None = None) -> Scanned:
    # Every hook loads this module, and few of them scan.
    from diary.memory import repo_scan

    name, root = where.local("scan")
    findings, skipped = repo_scan.scan(root)
    found = [Draft(item.text, item.type, evidence=item.evidence, key=item.key) for item in findings]
    return replace(adopt(home, caller, name, found, wait), skipped=skipped)


def adopt(home: Home, caller: Caller, workspace: str, findings: Sequence[Draft], wait: float | None = None) -> Scanned:
    """Bring the workspace in step with a whole scan. What the person has edited, forgotten or rejected stays so."""
    reader, now = caller.lowered(), home.clock()
    audience, origin = Audience(reader.scope, False), Origin(SCAN, workspace)
    found = [
        (draft.memory(audience, origin, now), drafts.checked_remark(draft.evidence, "evidence"))
        for draft in findings[: drafts.BATCH]
    ]
    report = Scanned()
    with home.db.write(wait) as conn:
        here = memories.c.workspace == workspace, memories.c.key.is_not(None), memories.c.type != "summary"
        known = record.where(conn, record.of_audience(audience), *here)
        forgotten = record.where(conn, memories.c.reopen, memories.c.scope == audience.scope, *here)
        texts = {new.text for new, _ in found}
        gone = [old for old in known if old.source == SCAN and old.text not in texts and old.status != REJECTED]
        for old in gone:
            if old.status != SUPERSEDED:
                report.outdated.append(record.change(conn, old, Event(now, OUTDATED), status=SUPERSEDED))
            elif not supersession.is_outdated(conn, old):
                # Or it would come back when its successor goes.
                record.note(conn, old, Event(now, OUTDATED))
        # The last first: among equals a pack prefers the newer, and a scan lists what matters most first.
        for new, evidence in reversed(found):
            if any(_came_from(old, new) for old in forgotten):
                continue
            # A repo that goes back, as with a change of branch, gets its finding anew.
            standing = [old for old in known if _came_from(old, new) and not supersession.is_outdated(conn, old)]
            if standing:
                report.current.insert(0, standing[-1])
                continue
            settled = reconciling.settle(conn, new, Event(now, STATED, evidence))
            report.current.insert(0, settled.memory)
            if settled.outcome == "added":
                report.added.append(settled.memory)
        for old in report.outdated:
            supersession.release(conn, old, now)
        current = record.in_order(conn, dict.fromkeys(memory.id for memory in report.current))
        own = memory_scans.c.workspace == workspace, visible(reader, memory_scans)
        conn.execute(delete(memory_scans).where(*own))
        conn.execute(insert(memory_scans), {"workspace": workspace, "at": now, **vars(audience)})
    home.search.after_write()
    return replace(report, current=current)


def _came_from(old: Memory, finding: Memory) -> bool:
    return old.text == finding.text if old.source == SCAN else old.key == finding.key
