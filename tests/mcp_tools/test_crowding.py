import os
import threading
from contextlib import ExitStack

import pytest

from diary.mcp_tools import crowding

pytestmark = pytest.mark.skipif(
    not hasattr(os, "sched_getaffinity") or len(os.sched_getaffinity(0)) < 2, reason="needs Linux and two cores"
)


@pytest.fixture
def start():
    """Starts an idle thread of that name, and returns its id."""
    done = threading.Event()

    def started(name):
        (thread := threading.Thread(target=done.wait, name=name)).start()
        return thread.native_id

    yield started
    done.set()


def test_threads_share_a_core_only_while_the_server_is_crowded_and_the_model_keeps_all(start):
    cores, caller, model = os.sched_getaffinity(0), start("caller"), start("recall-question")
    with ExitStack() as few:
        for _ in range(crowding.CALM):
            few.enter_context(crowding.counted())
        assert os.sched_getaffinity(caller) == cores
        with pytest.raises(KeyError), ExitStack() as crowd:
            for _ in range(crowding.CROWDED - crowding.CALM):
                crowd.enter_context(crowding.counted())
            late = start("late")
            meanwhile = [os.sched_getaffinity(each) for each in (0, caller, late, model)]
            raise KeyError
        assert len(meanwhile[0]) == 1 and meanwhile == [meanwhile[0]] * 3 + [cores]
        assert [os.sched_getaffinity(each) for each in (0, caller, late, model)] == [cores] * 4
