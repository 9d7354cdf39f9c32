import logging

import pytest
from hypothesis import strategies as st

from diary.errors import BadInput
from tests.fuzz.bench import Bench
from tests.fuzz.feeding import Target, feed
from tests.fuzz.groups import GROUPS

pytestmark = pytest.mark.slow


# `scripts/stress fuzz` feeds every group, in CI too.
@pytest.mark.parametrize("group", ["tools", "parsers"])
def test_nothing_fails_inside(group, folder):
    with Bench(folder) as bench:
        tallies = [feed(target) for target in GROUPS[group](bench)]
    faults = [fault for tally in tallies for fault in tally.faults.values()]
    assert not faults, "\n".join(faults)
    # Input that is all refused at the door proves nothing.
    assert sum(tally.accepted for tally in tallies) > sum(tally.fed for tally in tallies) / 4


def test_a_raised_or_a_logged_traceback_is_a_fault_and_a_refusal_is_not():
    def take(way):
        if way == "logs":
            try:
                int(way)
            except ValueError:
                logging.getLogger("diary").exception("It failed.")
        if way == "refuses":
            raise BadInput("No.")
        return {"logs": True, "accepts": True}[way]

    tally = feed(Target("it", st.sampled_from(["accepts", "refuses", "logs", "raises"]), take, 10))
    assert (tally.fed, tally.accepted) == (4, 2)
    assert sorted(fault.partition("\n")[0] for fault in tally.faults.values()) == [
        "it was fed 'logs'",
        "it was fed 'raises'",
    ]
