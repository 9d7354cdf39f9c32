from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from diary.access.caller import OWNER
from diary.health import cycles
from diary.health.cycles import CHOICES, Cycles
from diary.health.sync import exchange
from diary.startup import open_home
from tests.health.support import TODAY, ago, log_id


@pytest.fixture
def spotting(cli):
    """Regular cycles, then starts 8 and 2 days ago."""
    for number in (92, 64, 36, 8):
        cli("cycle", "add", ago(number), "--notes", f"note {number}")
    return cli("cycle", "add", ago(2), "--notes", "heavy")


def counted(cli):
    return [row["date"] for row in cli.json("cycle", "history") if row["counts"]][3:]


def test_a_close_start_is_said_not_to_count_with_the_way_to_choose(spotting, cli):
    assert "a start that does not count" in spotting and "only 6 days apart" in spotting
    assert f"one period from {ago(8)}" in spotting and f"recall cycle count earlier|later|both {ago(2)}" in spotting
    assert f"It includes what was logged on {ago(2)}" in cli("cycle", "status")


def test_a_start_that_displaces_a_later_one_says_so(health):
    health(action="log_period")
    assert f"only 10 days apart. Both stay logged, and count as one period from {ago(10)}. Ask which" in health(
        action="log_period", date=str(ago(10))
    )
    assert "apart" not in health(action="log_period", date=str(ago(21)))


def test_each_choice_moves_the_cycle_and_loses_no_log(spotting, cli):
    def logged():
        return [(row["id"], row["date"], row["notes"]) for row in cli.json("cycle", "history")]

    before = logged()
    for which, starts, day, length in (("later", [2], 3, 29), ("both", [8, 2], 3, 28), ("earlier", [8], 9, 28)):
        assert "To choose" not in cli("cycle", "count", which)
        status = cli.json("cycle", "status")
        assert counted(cli) == [str(ago(number)) for number in starts] and logged() == before
        assert (status["cycle_day"], status["next_start"]) == (day, str(ago(starts[-1] - length)))


def test_removing_the_chosen_start_brings_the_other_back(spotting, cli):
    cli("cycle", "count", "later", ago(8))
    cli("health", "remove", log_id(spotting))
    assert counted(cli) == [str(ago(8))]


def test_a_choice_that_cannot_be_made_changes_nothing(spotting, cli):
    assert "earlier, later or both, not 'last'" in cli.failure("cycle", "count", "last")
    assert "nothing to choose" in cli.failure("cycle", "count", "later", ago(36))
    assert counted(cli) == [str(ago(8))]


def test_a_choice_without_a_day_logs_no_period_and_one_with_a_day_does(spotting, health, cli):
    assert f"one period from {ago(2)}" in health(action="log_period", counts="later")
    assert f"one period from {ago(1)}" in health(action="log_period", date="yesterday", counts="later")
    assert len(cli.json("cycle", "history")) == 6


def test_a_choice_reaches_a_machine_that_has_the_logs_already(spotting, diary, cli, clock, tmp_path_factory):
    other = open_home(tmp_path_factory.mktemp("other"), clock=clock)
    for which in ("earlier", "later", "both"):
        cli("cycle", "count", which)
        exchange.merge(other, OWNER, exchange.shared_logs(diary.home, OWNER))
        exchange.merge(diary.home, OWNER, exchange.shared_logs(other, OWNER))
        assert cycles.as_of(other, OWNER, TODAY) == cycles.as_of(diary.home, OWNER, TODAY)
        assert [log.notes for log in cycles.history(other, OWNER)][3:] == ["note 8", "heavy"]
    other.close()


def test_an_import_names_its_close_starts(cli, tmp_path):
    (file := tmp_path / "starts.txt").write_text("7. 1. 2026\n9. 1. 2026\n4. 2. 2026")
    assert "2026-01-07 and 2026-01-09 are only 2 days apart" in cli("cycle", "import", file)


@given(st.dictionaries(st.integers(0, 90), st.sampled_from([*CHOICES]), min_size=1), st.integers(-100, 40))
def test_any_choices_account_for_every_start_and_give_a_sound_forecast(chosen, offset):
    chosen = {ago(number): choice for number, choice in chosen.items()}
    known, day = Cycles.of(chosen, TODAY, chosen), TODAY + timedelta(offset)
    assert {*known.starts, *(day for pair in known.close for day in (pair.earlier, pair.later))} == chosen.keys()
    assert known.expected.window_start <= known.expected.next_start <= known.expected.window_end
    assert 0 <= sum(known.window_chances(day) or ()) <= 1 + 1e-9
    assert known.position(day) is None or known.position(day).day >= 1
