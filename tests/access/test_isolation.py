"""No sequence of calls reveals or changes what a caller may not see.

Two diaries get the same calls, but only one has the hidden writing. A lesser caller must get the very same replies from
both, down to counts, order and errors, and must leave the hidden rows as they were.
"""

import re
import shutil
from contextlib import closing, contextmanager
from itertools import combinations

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from diary.store import sqlite3
from tests.support import CODING, GUARDED, ORCHARD, OWNER, configure, in_process

WORDS = ["apple", "pear", "dentist", "aple", "Kateřinou", "hive"]
texts = st.lists(st.sampled_from(WORDS), min_size=1, max_size=4).map(" ".join)
entry_ids = st.integers(1, 9)
days = st.sampled_from(["today", "yesterday", "2025-03-05"])
tags = st.sampled_from(["", "apple", "work,hive"])
scopes = st.sampled_from([None, None, None, None, "", "orchard", "meadow", "*"])


def calls(tool, actions, optional, **needed):
    arguments = st.fixed_dictionaries({"action": st.sampled_from(actions), **needed}, optional=optional)
    return st.tuples(st.just("call"), st.just(tool), arguments)


writing = {"tags": tags, "date": days, "scope": scopes, "restricted": st.booleans()}
looking = {"tags": tags, "since": days, "scope": scopes, "trashed": st.booleans(), "limit": st.integers(1, 3)}
steps = st.one_of(
    calls("diary", ["write"], writing, content=texts),
    calls("diary", ["update"], writing | {"content": texts}, id=entry_ids),
    calls("diary", ["get", "history", "restore"], {"revision": st.integers(1, 3)}, id=entry_ids),
    calls("diary", ["delete", "pin"], {}, id=entry_ids),
    calls("diary_search", ["query", "context"], {}, query=texts),
    calls("diary_search", ["query"], looking, query=texts),
    calls("diary_search", ["list"], looking),
    calls("diary_day", ["plan", "summarize"], {"append": st.booleans(), "restricted": st.booleans()}, content=texts),
    calls("diary_day", ["plan", "summarize"], {"restricted": st.booleans(), "scope": scopes}, clear=st.just(True)),
    calls("diary_day", ["view", "history", "on_this_day"], {"scope": scopes}),
    calls("diary_day", ["view"], {}, date=days, until=st.just("today")),
    st.tuples(
        st.just("hidden entry"),
        st.integers(0, 3),
        st.fixed_dictionaries({"content": texts, "tags": tags, "date": days}),
    ),
    st.tuples(
        st.just("hidden note"),
        st.integers(0, 3),
        st.fixed_dictionaries({"content": texts, "action": st.sampled_from(["plan", "summarize"])}),
    ),
    st.tuples(
        st.just("hidden change"),
        entry_ids,
        st.sampled_from(
            [{"action": "delete"}, {"action": "pin", "foundational": True}, {"action": "update", "content": "pear"}]
        ),
    ),
    st.tuples(st.just("edit in private"), entry_ids, texts),
)


# Every sequence starts on a diary that has something to give away, and ends by looking at all of it.
OPENING = [
    *(("call", "diary", {"content": f"{word} today"}) for word in ("apple", "pear", "dentist")),
    *(("hidden entry", place, {"content": "pear"}) for place in range(4)),
    ("edit in private", 3, "pear"),
]
CLOSING = [
    *(("call", "diary", {"action": "history", "id": id}) for id in range(1, 10)),
    *(("call", "diary_search", {"action": "query", "query": " ".join(pair)}) for pair in combinations(WORDS, 2)),
    ("call", "diary_search", {}),
]


def rows(session, sql, *parameters):
    with closing(sqlite3.connect(session.home.db.path)) as db, db:
        return db.execute(sql, parameters).fetchall()


def hidden_rows(session, scope):
    with session.home.db.read() as conn:
        return [
            conn.exec_driver_sql(f"SELECT * FROM {table} WHERE restricted OR scope IS NOT ?", (scope,)).all()
            for table in ("entries", "entry_revisions", "day_notes")
        ]


def play(full, bare, secret, scope, step):
    kind, target, detail = step
    elsewhere = [{"scope": scope, "restricted": True}, {"restricted": True}, {"scope": "meadow"}]
    elsewhere.append({"restricted": False, "scope": None if scope else "orchard"})
    if kind == "call":
        before = hidden_rows(full, scope)
        replies = [session.attempt(target, secret=secret, **detail) for session in (full, bare)]
        first, second = ((ok, re.sub(r"Conversation ID: \w+", "", reply)) for ok, reply in replies)
        assert first == second
        assert hidden_rows(full, scope) == before
    elif kind == "hidden entry":
        taken = full.write(secret=OWNER, **detail, **elsewhere[target])
        # Ids are one sequence, so a gap in them is the one thing that does show.
        rows(bare, "DELETE FROM sqlite_sequence WHERE name = 'entries'")
        rows(bare, "INSERT INTO sqlite_sequence VALUES ('entries', ?)", taken)
    elif kind == "hidden note":
        # Without append, it would also hide the day's open note.
        full.call("diary_day", secret=OWNER, append=True, **detail, **elsewhere[target])
    elif kind == "hidden change":
        if not rows(bare, "SELECT 1 FROM entries WHERE id = ?", target):
            full.attempt("diary", id=target, secret=OWNER, **detail)
    elif rows(bare, "SELECT 1 FROM entries WHERE id = ?", target):
        for session, drafts in ((full, [detail, f"{detail} dentist"]), (bare, [])):
            changes = [{"restricted": True}, *({"content": draft} for draft in drafts)]
            for change in [*changes, {"content": "hive"}, {"restricted": False}]:
                session.attempt("diary", action="update", id=target, secret=OWNER, **change)


@contextmanager
def rewinding(folder):
    """A diary with the model loaded, and a way to empty it again, which costs far less than opening another."""
    with in_process(folder) as session, closing(sqlite3.connect(":memory:", isolation_level=None)) as empty:
        session.home.search.require_model()
        with closing(sqlite3.connect(session.home.db.path)) as db:
            db.backup(empty)

            def rewind():
                # A new epoch makes the search forget what it holds in memory.
                empty.execute("UPDATE settings SET value = hex(randomblob(16)) WHERE key = 'index_epoch'")
                empty.backup(db, sleep=0.001)
                return session

            yield rewind


@pytest.mark.slow
def test_hidden_writing_makes_no_difference_to_a_lesser_caller(tmp_path, model_folder, empty_database):
    for name in ("full", "bare"):
        configure(tmp_path / name, modelPath=str(model_folder), timezone="Europe/Prague", **GUARDED)
        shutil.copy(empty_database, tmp_path / name)

    @settings(max_examples=6, phases=[Phase.generate])  # shrinking a sequence this long takes minutes
    @given(st.sampled_from([(CODING, None), (ORCHARD, "orchard")]), st.lists(steps, min_size=25, max_size=40))
    def check(caller, sequence):
        tried.add(caller)
        diaries = full(), bare()
        for step in [*OPENING, *sequence, *CLOSING]:
            play(*diaries, *caller, step)

    with rewinding(tmp_path / "full") as full, rewinding(tmp_path / "bare") as bare:
        tried = set()
        check()
    assert len(tried) == 2


def test_typos_are_mended_only_with_words_that_the_caller_can_see(guarded):
    id = guarded.write("divorce", secret=CODING)
    before = guarded.query("xdivorcing", secret=CODING)
    guarded.write("divorcing", secret=OWNER)
    assert guarded.query("xdivorcing", secret=CODING) == before
    assert guarded.find("xdivorce", secret=CODING) == [id]
