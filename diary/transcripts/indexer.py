"""Reads what has been added to the transcripts since the last pass."""

import logging
import time
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from functools import cache
from itertools import takewhile
from pathlib import Path
from typing import BinaryIO

from sqlalchemy import Connection, func, insert, literal, select, update

from diary.home import Home
from diary.memory.workspace import locate
from diary.store.batches import BATCH_PAUSE_SECONDS
from diary.store.database import one_of
from diary.store.tables import Instant, transcript_files, transcript_messages, transcript_sessions
from diary.transcripts import codex, consent, files, messages, records, speech
from diary.transcripts.files import File
from diary.transcripts.messages import Message
from diary.transcripts.privacy import Classifier, Masker

log = logging.getLogger(__name__)

BATCH_MESSAGES, BATCH_CHARS = 200, 80_000
# After holding the write lock for this long in all, it lets other writers in.
BUSY_SECONDS = 0.4
NO_PROJECT = "unknown project"
ORPHAN = "it carries on a conversation that was not read"


@dataclass
class _Reading:
    file: File
    position: int
    stop: int
    state: speech.State
    said: dict[str, Message] = field(default_factory=dict)
    related: set[str] = field(default_factory=set)
    """Other sessions that its records name."""


class Pass:
    """One pass over the transcripts that have changed. The caller holds `consent.LOCK`."""

    def __init__(self, home: Home, changed: Sequence[File]) -> None:
        self.counts = Counter[str]()
        self._home, self._changed = home, changed
        self._zone = home.now().tzinfo
        self._left_out = consent.left_out(home.db)
        self._masker = Masker(home.config)
        self._classifier = Classifier(home, self._masker)
        self._place = cache(self._located)
        self._busy = 0.0

    def run(self) -> Iterator[int]:
        """Read the files session by session, and yield the bytes done at each step."""
        groups: dict[str, list[File]] = defaultdict(list)
        for file in sorted(self._changed, key=lambda file: file.modified):
            groups[_session_of(file)].append(file)
        # A session waits for the others if the one that it carries on may be among them.
        waiting = deque((session, False) for session in groups)
        while waiting:
            session, has_waited = waiting.popleft()
            if not consent.folders(self._home.db):
                return
            try:
                group = sorted(groups[session], key=lambda file: file.of_subagent or file.session != session)
                parents = self._parents(session, group[0])
                if parents is None and not has_waited:
                    waiting.append((session, True))
                else:
                    yield from self._read_session(session, group, parents)
            except FileNotFoundError:
                continue
            except OSError as error:
                # Any of its files could hold the call that restricts it, so none is read without the others.
                log.warning("Cannot read %s: %s. Its agent session is skipped.", error.filename, error.strerror)
                self.counts["unreadable"] += 1

    def _parents(self, session: str, file: File) -> set[str] | None:
        """Find the sessions read so far that it comes from. None if it opens with the summary of one that was not."""
        with Path(file.path).open("rb") as stream:
            if file.of_subagent or self._resume(file, stream, session).state.turn:
                return set()
            start = list(records.opening(_lines(file, stream, 0, file.size)))
            # With its first line broken, there is no telling whether it is a fork.
            if start and file.of_codex and not _thread(file, stream).session:
                return None
        uids = {records.word(each, name) for each in start for name in ("uuid", "parentUuid", "logicalParentUuid")}
        names = {name for record in start for name in records.sessions_in(record)}
        named = transcript_sessions.c.name
        read = select(named).join(transcript_messages).where(named != session).distinct()
        with self._home.db.read() as conn:
            found = {*conn.scalars(read.where(one_of(transcript_messages.c.uid, uids)))}
            found.update(conn.scalars(read.where(one_of(named, names))))
        before_any_answer = takewhile(lambda record: record.get("type") != "assistant", start)
        return None if not found and any(map(records.is_summary, before_any_answer)) else found

    def _read_session(self, session: str, group: list[File], parents: set[str] | None) -> Iterator[int]:
        """Read a session's files. All that is new is classified before any is stored, so none is open by mistake."""
        readings, reason = [], ORPHAN if parents is None else None
        for file in group:
            with Path(file.path).open("rb") as stream:
                reading = self._resume(file, stream, session)
                verdict = self._classifier.classify(
                    _lines(file, stream, reading.position, file.size), reading.position, session, file.modified
                )
            reading.stop = file.size if verdict.wait_at is None else verdict.wait_at
            reason = verdict.reason or reason
            reading.related.update(parents or ())
            readings.append(reading)
        with self._home.db.read() as conn:
            had = conn.scalar(select(transcript_sessions.c.reason).where(transcript_sessions.c.name == session))
        if reason := had or reason:
            with self._home.db.write() as conn:
                messages.restrict(conn, session, reason, self._home.clock())
        for reading in readings:
            yield reading.position
            with Path(reading.file.path).open("rb") as stream:
                yield from self._read(reading, stream)
            self.counts["files"] += 1

    def _resume(self, file: File, stream: BinaryIO, session: str) -> _Reading:
        with self._home.db.read() as conn:
            row = conn.execute(select(transcript_files).where(transcript_files.c.path == file.key)).first()
        if row and row.position <= file.size and row.mark == files.mark(stream, row.position):
            return _Reading(file, row.position, file.size, speech.State(**row.state))
        return _Reading(file, 0, file.size, speech.State(session))

    def _read(self, reading: _Reading, stream: BinaryIO) -> Iterator[int]:
        file, state, saved, chars = reading.file, reading.state, reading.position, 0
        began_in, folder = (records.first(_lines(file, stream, at, file.size), "cwd") for at in (0, state.folder_at))
        at = datetime.fromtimestamp(file.modified, UTC)
        # An agent that steps out of a project still speaks of it.
        wanted = self._place(began_in) is not None
        for line, end in _lines(file, stream, reading.position, reading.stop):
            start, reading.position = reading.position, end
            if (record := files.parsed(line)) is None:
                self.counts["broken"] += bool(line.strip())
                continue
            if named := records.word(record, "cwd"):
                folder, state.folder_at = named, start if file.of_codex else 0
            reading.related |= records.sessions_in(record)
            said = speech.extract(record, state, self._masker, of_subagent=file.of_subagent)
            if said and wanted and (place := self._place(folder)):
                at, branch = records.moment(record) or at, self._masker(records.word(record, "gitBranch"))
                day = at.astimezone(self._zone).date()
                message = Message(said.uid, at, day, *place, branch, said.speaker, state.turn, state.tests, said.text)
                reading.said.setdefault(said.uid, message)
                chars += len(said.text)
            if len(reading.said) >= BATCH_MESSAGES or chars >= BATCH_CHARS:
                self._save(reading, stream, "")
                yield reading.position - saved
                saved, chars = reading.position, 0
        self._save(reading, stream, file.stamp if reading.stop == file.size else "")
        yield file.size - saved

    def _located(self, folder: str) -> tuple[str, str] | None:
        """Return a folder's workspace and real path, or None if its project is left out."""
        workspace, real = NO_PROJECT, ""
        if folder:
            here = Path(folder).is_absolute()
            workspace, real = (locate(folder).name, str(Path(folder).resolve())) if here else (folder, folder)
        return None if any(project.covers(workspace, real) for project in self._left_out) else (workspace, real)

    def _save(self, reading: _Reading, stream: BinaryIO, stamp: str) -> None:
        progress = {"path": reading.file.key, "stamp": stamp, "position": reading.position}
        progress |= {"mark": files.mark(stream, reading.position), "state": asdict(reading.state)}
        with self._home.db.write() as conn:
            began = time.monotonic()
            if consent.folders(conn):
                self.counts["messages"] += self._store(conn, reading)
                conn.execute(insert(transcript_files).prefix_with("OR REPLACE"), progress)
        reading.said, reading.related = {}, set()
        self._busy += time.monotonic() - began
        if self._busy > BUSY_SECONDS:
            self._busy = 0.0
            time.sleep(BATCH_PAUSE_SECONDS)

    def _store(self, conn: Connection, reading: _Reading) -> int:
        name, sessions = reading.state.session, transcript_sessions
        known = select(transcript_messages.c.uid, sessions.c.name).join(sessions)
        replayed = {uid: of for uid, of in conn.execute(known.where(one_of(transcript_messages.c.uid, reading.said)))}
        if related := {*replayed.values(), *reading.related} - {name}:
            messages.join(conn, name, related, self._home.clock())
        if not (new := [message for uid, message in reading.said.items() if uid not in replayed]):
            return 0
        session = messages.named(conn, name)
        messages.add(conn, new, session.id, session.reason is not None)
        last = literal(max(message.at for message in new), Instant)
        latest = func.max(func.coalesce(sessions.c.unharvested_at, last), last)
        conn.execute(update(sessions).where(sessions.c.id == session.id).values(unharvested_at=latest))
        return len(new)


def _lines(file: File, stream: BinaryIO, start: int, stop: int) -> Iterator[tuple[bytes, int]]:
    """Yield each record in Claude Code's form, with the position after the line that it came from."""
    if not file.of_codex:
        return files.lines(stream, start, stop)
    thread = _thread(file, stream)
    return ((each, end) for line, end in files.lines(stream, start, stop) for each in thread.translated(line))


def _thread(file: File, stream: BinaryIO) -> codex.Thread:
    return codex.Thread.of(records.opening(files.lines(stream, 0, file.size)))


def _session_of(file: File) -> str:
    if file.of_codex or file.session.startswith("agent-"):
        with suppress(OSError), Path(file.path).open("rb") as stream:
            if file.of_codex:
                return _thread(file, stream).session or file.session
            return records.first(files.lines(stream, 0, file.size), "sessionId") or file.session
    return file.session
