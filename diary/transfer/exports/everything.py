"""Everything as JSON Lines, with attachments. Importing it into an empty home gives the same data."""

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

from sqlalchemy import Row, select

from diary.access import activity
from diary.access.caller import visible
from diary.health import logs, values
from diary.journal import attachments, cleared, tags
from diary.journal.aging import Tier
from diary.journal.attachments import Attachment
from diary.journal.entry import local_time
from diary.memory import portable
from diary.store.grocery_tables import grocery_deliveries
from diary.store.health_tables import health_forecasts
from diary.store.tables import entry_revisions
from diary.store.transcript_tables import transcript_items, transcript_messages, transcript_sessions
from diary.transfer import export_lines
from diary.transfer.exports.destination import Destination
from diary.transfer.exports.view import View

Line = tuple[str, dict[str, Any]]

# JSON allows these as they are, but many programs end a line at them.
_LINE_ENDS = {ord(end): f"\\u{ord(end):04x}" for end in "\x85\u2028\u2029"}


def write(view: View, to: Destination) -> None:
    files: dict[str, Attachment] = {}

    def texts() -> Iterator[str]:
        yield json.dumps(export_lines.HEADER) + "\n"
        for kind, fields in _lines(view, files):
            to.counts[kind] += 1
            text = json.dumps({"type": kind, **fields}, ensure_ascii=False, default=lambda moment: moment.isoformat())
            yield (text if text.isascii() else text.translate(_LINE_ENDS)) + "\n"

    to.write(export_lines.FILE, texts())
    for sha256, file in files.items():
        ending = PurePosixPath(file.name).suffix.lower()
        name = sha256 + (ending if ending[1:].isalnum() and len(ending) < 10 else "")
        to.copy(f"{export_lines.FILES}/{name}", attachments.path(view.home, sha256), file.name)


def _lines(view: View, files: dict[str, Attachment]) -> Iterator[Line]:
    yield from _entries(view, files)
    in_trash = set(cleared.versions(view.conn)) if view.caller.privileged else set()
    for note in view.notes():
        audience = vars(note.audience)
        times = {"saved_at": note.saved_at, "replaced_at": note.replaced_at}
        marks = {"by_guest": note.by_guest, "cleared": note.id in in_trash}
        yield "note", {"day": note.day, "kind": note.kind, "text": note.content, **audience, **times, **marks}
    for memory in portable.records(view.home, view.caller, view.caller.reach()):
        yield "memory", {"memory": memory}
    if view.caller.privileged:
        yield from _owners_own(view)
        yield from _past_work(view)


def _entries(view: View, files: dict[str, Attachment]) -> Iterator[Line]:
    earlier = select(entry_revisions).where(visible(view.caller, entry_revisions, view.caller.reach()))
    revised = set(view.conn.scalars(select(entry_revisions.c.entry_id)))
    for row, its_files in view.entries():
        if row.id in revised:
            for old in view.conn.execute(earlier.where(entry_revisions.c.entry_id == row.id).order_by("id")):
                yield "revision", {"entry": row.id, **_version(old)}
        for file in its_files:
            files.setdefault(file.sha256, file)
        more = {
            "pinned": None if row.pinned_tier is None else Tier(row.pinned_tier).name.lower(),
            "foundational": row.foundational,
            "trashed_at": row.trashed_at,
            "conversation_id": row.conversation_id,
            "source": row.source,
            "by_owner": row.by_owner,
            "withdrawn_revisions": row.withdrawn_revisions if view.caller.privileged else 0,
            "attachments": [{"name": file.name, "sha256": file.sha256} for file in its_files],
        }
        yield "entry", {"id": row.id, **_version(row), **more}


def _version(row: Row[Any]) -> dict[str, Any]:
    words = {"date": local_time(row), "content": row.content, "tags": tags.split(row.tags)}
    return words | {"scope": row.scope, "restricted": row.restricted, "reopen": row.reopen, "saved_at": row.saved_at}


def _past_work(view: View) -> Iterator[Line]:
    said, sessions, items = transcript_messages.c, transcript_sessions.c, defaultdict(list)
    for item in view.conn.execute(select(transcript_items).order_by(transcript_items.c.id)).mappings():
        items[item["message_id"]].append({name: item[name] for name in export_lines.Item.model_fields})
    own = said["id", "uid", "at", "day", "workspace", "folder", "branch", "speaker", "turn", "tests", "text"]
    of_session = sessions.name.label("session"), sessions.family, sessions.reason.label("restricted")
    query = select(*own, *of_session, (said.id <= sessions.harvested).label("harvested"))
    for row in view.conn.execute(
        query.join_from(transcript_messages, transcript_sessions).order_by(said.id)
    ).mappings():
        activity.read("transcript", row["id"])
        yield "said", {name: value for name, value in row.items() if name != "id"} | {"items": items.get(row["id"], [])}


def _owners_own(view: View) -> Iterator[Line]:
    for item in values.changed_since(view.conn):
        figures, details = (
            {name: value for name, value in sorted(part.items()) if value is not None}
            for part in (item.values, item.details)
        )
        if figures or details:
            activity.read("health", item.day)
            yield "measured", {"day": item.day, "source": item.source, "values": figures, "details": details}
    for log in logs.where(view.conn):
        activity.read("health", log.day)
        yield "log", {name: value for name, value in vars(log).items() if name != "id"}
    for kind, table in (("forecast", health_forecasts), ("delivery", grocery_deliveries)):
        for row in view.conn.execute(select(*list(table.c)[1:]).order_by(table.c.id)).mappings():
            yield kind, {name: json.loads(value) if name == "reasons" else value for name, value in row.items()}
