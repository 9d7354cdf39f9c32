import json
from contextlib import closing

import pytest

from diary.access import activity
from diary.access.caller import OWNER
from diary.backup import daily, snapshot, upkeep
from diary.store import sqlite3
from diary.transcripts import review
from tests.support import CODING, recall
from tests.support.transcripts import Transcript, index


def removed(home, **options):
    return upkeep.run(home, OWNER, **options).as_json()["removed"]


def bloat(home, *, old_file=False):
    """Leaves about 4 MB free."""
    with closing(sqlite3.connect(home.db.path, isolation_level=None)) as db:
        db.executescript("PRAGMA auto_vacuum=NONE; VACUUM;" * old_file + "CREATE TABLE ballast (x)")
        db.executescript("INSERT INTO ballast VALUES (zeroblob(4000000)); DROP TABLE ballast; PRAGMA wal_checkpoint")


def test_logs_and_evidence_go_in_their_time_and_a_rejected_rule_stays_rejected(agent, clock):
    kept = agent.correct("use pnpm instead of npm", evidence="said in the stand-up")
    agent.do("outcome", id=kept, outcome="followed")
    agent.do("reject", id=(rejected := agent.correct("never use em dashes", evidence="a review")))
    agent.start("s1")
    activity.flush()
    clock.advance(days=29)
    assert set(removed(agent.home).values()) == {0}
    clock.advance(days=62)
    expected = removed(agent.home, dry_run=True)
    assert expected | {"activity": 0} == dict.fromkeys(expected, 0) | {"sessions": 1, "evidence": 1}
    assert expected["activity"] >= 4 and removed(agent.home) == expected
    assert "a review" not in agent.get(rejected) and "followed" in agent.get(kept)
    clock.advance(days=100)
    assert "1 row: reported outcomes" in agent.do("upkeep")
    assert "stays so" in agent.do("correct", content="never use em dashes")
    assert agent.packed() == [kept] and "said in the stand-up" in agent.get(kept)


def test_only_the_owner_runs_it(guarded, agent):
    assert "Only the owner" in agent.using(CODING).refusal("upkeep")


def test_the_file_shrinks_in_steps_with_the_lock_free_between_them(diary, monkeypatch):
    diary.write("Before the walnuts.")
    bloat(diary.home)
    size, written = diary.home.db.path.stat().st_size, []

    def write_without_waiting(_seconds):
        with diary.home.db.write(wait=1):
            written.append(upkeep.space(diary.home.db).free)

    monkeypatch.setattr(upkeep, "sleep", write_without_waiting)
    assert upkeep.run(diary.home, OWNER, dry_run=True).freed > 3_900_000 and not written
    assert upkeep.run(diary.home, OWNER).freed > 3_900_000
    assert len(set(written)) >= 4 and written[-1] == 0
    assert diary.home.db.path.stat().st_size < size - 3_500_000
    diary.write("After the walnuts.")
    assert "Before" in diary.query("walnuts") and "After" in diary.query("walnuts")


@pytest.mark.parametrize("is_small", [True, False])
def test_a_file_of_an_earlier_release_is_rewritten_unasked_only_while_it_is_small(diary, monkeypatch, is_small):
    bloat(diary.home, old_file=True)
    if not is_small:
        monkeypatch.setattr(upkeep, "REWRITE_BYTES", 1)
    report = upkeep.run(diary.home, OWNER)
    assert (report.freed > 0, report.space.stepwise, "--full" not in report.lines()[-1]) == (is_small,) * 3
    assert json.loads(recall("memory", "upkeep", "--full", "--json").stdout)["free_bytes"] == 0
    assert upkeep.space(diary.home.db).stepwise
    diary.write("The server still writes.")


def test_it_follows_the_daily_backup_once_a_day_even_one_taken_by_hand(diary, clock):
    for take in (daily.try_daily, lambda home: (snapshot.take(home, OWNER), daily.try_daily(home))):
        bloat(diary.home)
        take(diary.home)
        assert not upkeep.space(diary.home.db).worth_it
        bloat(diary.home)
        daily.try_daily(diary.home)
        assert upkeep.space(diary.home.db).worth_it
        clock.advance(days=1)


def test_a_rejected_item_goes_and_is_not_harvested_again(agent, repo, clock, tmp_path):
    session = Transcript(tmp_path / "projects", repo).person("No, always use pnpm instead of npm.").agent("Done.")
    session.person("Never use default exports.").agent("Done.")
    index(agent.home, session.root)
    waiting, rejected = review.queue(agent.home, OWNER).items
    review.reject(agent.home, OWNER, rejected.id)
    clock.advance(days=31)
    assert removed(agent.home)["items"] == 1
    session.person("Thanks").agent("You are welcome.")
    index(agent.home, session.root)
    assert review.queue(agent.home, OWNER).items == [waiting]
    assert review.queue(agent.home, OWNER, status="rejected").total == 0
