import pytest

from diary.access.caller import OWNER
from diary.health import migraine_log
from tests.health.support import log_id
from tests.health.test_migraines import counts


@pytest.fixture
def attack(health, clock):
    """Logged at 22:07."""
    clock.advance(hours=8)
    return log_id(health(action="log_migraine", severity=6, medication="ibuprofen"))


@pytest.mark.parametrize("hours", [3, 10])
@pytest.mark.parametrize("how", [{}, {"date": "today"}, {"date": "2026-03-06"}, {"id": 1}])
def test_adding_in_the_night_or_the_next_morning_makes_no_second_attack(attack, health, cli, clock, hours, how):
    clock.advance(hours=hours)
    assert "same attack, lasting into 2026-03-06" in health(action="log_migraine", medication="Zomig", **how)
    assert "nothing was added" in health(action="log_migraine", medication="Zomig", **how)
    assert counts(cli) == [1, 2, 2]


def test_the_next_afternoon_or_the_morning_after_an_end_is_a_new_attack(attack, health, cli, clock):
    cli("migraine", "end", attack)
    clock.advance(hours=10)
    health(action="log_migraine")
    clock.advance(hours=30)
    health(action="log_migraine")
    assert counts(cli) == [3, 3, 1]


def test_a_note_on_last_nights_attack_or_a_dose_alone_does_not_prolong_it(attack, health, cli, clock):
    clock.advance(hours=3)
    health(action="log_migraine", id=attack, notes="after wine")
    assert "If it still lasts" in health(action="log_dose", medication="Zomig")
    assert counts(cli) == [1, 1, 2]


def test_an_attack_is_extended_and_ended_the_next_day(attack, diary, cli, clock):
    clock.advance(hours=16)
    assert migraine_log.unfinished(diary.home, OWNER).id == attack
    assert "still lasted on Friday 2026-03-06" in cli("migraine", "extend", attack)
    assert cli("migraine", "extend", attack).startswith("Logged already") and counts(cli) == [1, 2, 1]
    assert migraine_log.unfinished(diary.home, OWNER).id == attack
    assert "ended on Thursday 2026-03-05" in cli("migraine", "end", attack, "--until", "yesterday")
    assert migraine_log.unfinished(diary.home, OWNER) is None and counts(cli) == [1, 1, 1]
    assert "before the start" in cli.failure("migraine", "end", attack, "--until", "2026-03-01")
