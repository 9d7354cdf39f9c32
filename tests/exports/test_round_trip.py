"""Export, import into an empty home, and export again gives the same files."""

import io
import shutil
import tempfile
from contextlib import closing, suppress
from dataclasses import replace
from datetime import date, timedelta
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from diary.access.caller import OWNER
from diary.errors import RecallError
from diary.health import logbook, measurements, migraine_log
from diary.health.migraine import forecast
from diary.health.values import DayValues
from diary.journal import attachments, calendar, entries
from diary.memory import learning, memories
from diary.memory.drafts import Origin
from diary.startup import open_home
from tests.support import GUARDED, Clock, configure
from tests.support.importing import command, counts, imported

words = st.one_of(
    st.just("twin"), st.text(min_size=1, max_size=30), st.text('\r\n\0\u2028\x85\ufeff"\\ ž=', min_size=1)
)
days = st.dates(date(2026, 3, 1), date(2026, 3, 5))
moments = st.one_of(
    st.just("2026-03-05T10:00"),
    st.builds("{}T{}{}".format, st.dates(date(1850, 1, 1)), st.times(), st.sampled_from(["", "Z", "+05:45", "-11:00"])),
)
audiences = st.fixed_dictionaries({"scope": st.sampled_from([None, "orchard"]), "restricted": st.booleans()})
ids = st.integers(1, 3)
figures = st.floats(0, 1e9)
rules = words | st.sampled_from(["Use pnpm, not npm.", "Use npm, not pnpm."])
REPO = Origin("mcp", "orchard/press")
kinds = st.sampled_from(["plan", "summary"])


def step(action, **arguments):
    return st.tuples(st.just(action), st.fixed_dictionaries(arguments))


def write(home, audience, **fields):
    entries.write(home, OWNER, source="mcp", **fields, **audience)


def attach(home, id, name, content):
    entries.get(home, OWNER, id)
    kept = attachments.keep(home, io.BytesIO(content))
    with home.db.write() as conn:
        if name not in [file.name for file in attachments.by_entry(conn, OWNER, [id]).get(id, [])]:
            attachments.add(conn, id, name, *kept)


writes = step(write, content=words, tags=words | st.just(""), date=moments, conversation_id=words, audience=audiences)
changes = st.one_of(
    writes,
    step(
        lambda home, id, text, to: entries.update(home, OWNER, id, content=text, **to), id=ids, text=words, to=audiences
    ),
    step(lambda home, id, at: entries.update(home, OWNER, id, date=at), id=ids, at=moments),
    step(lambda home, id, founding: entries.pin(home, OWNER, id, True, founding), id=ids, founding=st.booleans()),
    step(lambda home, id: entries.trash(home, OWNER, id), id=ids),
    step(attach, id=ids, name=st.sampled_from(["a.jpeg", "žába 1.PNG", "bare"]), content=st.binary(max_size=2)),
    step(
        lambda home, to, **note: calendar.put(home, OWNER, **note, **to), kind=kinds, day=days, text=words, to=audiences
    ),
    step(lambda home, kind, day: calendar.clear(home, OWNER, kind, day, None, False), kind=kinds, day=days),
    step(lambda home, **log: logbook.metric(home, OWNER, **log), name=words, value=figures, day=days, notes=words),
    step(
        lambda home, day, dose: migraine_log.migraine(home, OWNER, when=str(day), medication=dose), day=days, dose=words
    ),
    step(lambda home, day, notes: logbook.periods(home, OWNER, [(day, notes)], "owner"), day=days, notes=words),
    step(lambda home, id: logbook.remove(home, OWNER, id), id=ids),
    step(
        lambda home, day, n, text: measurements.save(home, OWNER, [DayValues(day, "a", {"steps": n}, {"x": [text]})]),
        day=days,
        n=figures | st.none(),
        text=words,
    ),
    step(lambda home, text, to: learning.correct(home, OWNER, text, replace(REPO, **to)), text=rules, to=audiences),
    step(lambda home, text: learning.correct(home, OWNER, text, REPO), text=rules),
    step(lambda home, id: memories.forget(home, OWNER, id), id=ids),
    step(lambda home: forecast.issue(home, OWNER)),
    step(lambda home, zone: home.travel(OWNER, zone), zone=st.sampled_from(["UTC", "Pacific/Auckland"])),
)


def files(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.slow
def test_an_export_survives_a_move_to_an_empty_home(folder, monkeypatch):
    configure(folder, **GUARDED)
    open_home(folder).close()

    @settings(max_examples=10)
    @given(st.lists(writes, min_size=2, max_size=3), st.lists(changes, min_size=8, max_size=20))
    def check(first_steps, steps):
        scratch, clock = Path(tempfile.mkdtemp(dir=folder.parent)), Clock()
        old, new = (shutil.copytree(folder, scratch / name) for name in ("old", "new"))
        configure(new, timezone="America/Chicago")
        with closing(open_home(old, clock)) as home:
            for number, (action, arguments) in enumerate(first_steps + steps):
                clock.now += timedelta(seconds=number % 2)
                with suppress(RecallError):
                    action(home, **arguments)
        monkeypatch.setenv("RECALL_HOME", str(old))
        command("export", scratch / "first")
        assert counts(imported(scratch / "first"))[::2] == (0, 0)
        monkeypatch.setenv("RECALL_HOME", str(new))
        assert counts(imported(scratch / "first"))[1:] == (0, 0)
        command("export", scratch / "second")
        assert files(scratch / "second") == files(scratch / "first")
        command("import", "--undo", "last")
        assert len(command("export", "-").splitlines()) == 1
        assert not files(new / "attachments")

    check()


def test_the_originals_diary_moves_whole_through_a_zip(original, tmp_path, monkeypatch):
    before = command("export", "-")
    command("export", tmp_path / "all.zip")
    monkeypatch.setenv("RECALL_HOME", str(tmp_path / "new"))
    report = imported(tmp_path / "all.zip")
    assert report["kinds"].keys() >= {"entries", "calendar notes", "health days", "periods"}
    assert command("export", "-") == before
