"""A clock that runs years ahead deletes nothing by its age."""

from diary.access import activity
from diary.access.caller import OWNER
from diary.backup import upkeep
from diary.store import expiry, snapshots
from tests.backup.support import snapshot, sql
from tests.support import configure
from tests.support.http import OAUTH, serving
from tests.support.memory import agent_in, make_repo

YEARS = 3650


def test_the_log_and_the_bookkeeping_outlast_it(diary, folder, clock, tmp_path):
    def oldest():
        activity.flush()
        return sql(folder / "recall.db", "SELECT min(at), (SELECT min(seen_at) FROM agent_sessions) FROM activity")[0]

    with agent_in(make_repo(tmp_path / "shop"), diary.home) as agent:

        def day(name):
            diary.write(name)
            agent.start(name)
            return upkeep.run(diary.home, OWNER)

        day("first")
        before = oldest()
        clock.advance(days=YEARS)
        for name in ("second", "third"):
            clock.advance(days=1)
            assert "Check the date" in day(name).lines()[0]
        assert all(before) and oldest() == before
        clock.advance(days=-YEARS)
        assert not day("fourth").put_off and oldest() == before
        clock.advance(days=100)
        day("fifth")
        assert all(now > then for now, then in zip(oldest(), before, strict=True))


def test_a_long_pause_only_puts_the_upkeep_off(diary, clock):
    upkeep.run(diary.home, OWNER)
    clock.advance(days=YEARS)
    assert upkeep.run(diary.home, OWNER).put_off
    clock.now += expiry.PROBATION
    assert not upkeep.run(diary.home, OWNER).put_off


def test_a_login_outlasts_it(folder, clock):
    configure(folder, **OAUTH)
    with serving(folder, clock) as site:
        login = site.log_in()
        clock.advance(days=YEARS)
        site.log_in()
        clock.advance(days=-YEARS)
        assert site.ping(login.access).status_code == 200


def test_no_backup_is_pruned_by_it_and_its_own_push_none_out_afterwards(diary, folder, clock):
    old = [clock.advance(days=1) or snapshot(diary.home) for _ in range(5)]
    old += [snapshots.take(folder / "recall.db", folder / "backups", clock(), "replaced") for _ in range(5)]
    clock.advance(days=YEARS)
    for _ in range(10):
        clock.advance(days=8)
        latest = snapshot(diary.home)
    assert all(path.exists() for path in old)
    clock.advance(days=-YEARS - 79)
    assert all(path.exists() for path in [snapshot(diary.home), latest, *old])
