"""Python imports this into each server of a load run. At SIGUSR1 it weighs the objects that the server holds.

Resident size cannot show a small leak: that first fills the heap's free room, which is several megabytes.
"""

import gc
import json
import os
import signal
import sys
from collections import Counter
from functools import lru_cache
from pathlib import Path


def weigh(objects: list[object], seen: set[int]) -> Counter[str]:
    """The bytes of these and of all that they refer to, by type."""
    weights: Counter[str] = Counter()
    while objects:
        if id(each := objects.pop()) not in seen:
            seen.add(id(each))
            weights[type(each).__name__] += sys.getsizeof(each)
            objects += gc.get_referents(each)
    return weights


def report(_number: int, _frame: object) -> None:
    gc.collect()
    file = Path(os.environ["RECALL_HOME"], f"{os.getpid()}.weights")
    # In a copy of the process, since weighing takes much memory itself.
    if child := os.fork():
        os.waitpid(child, 0)
        return
    try:
        gc.unfreeze()
        _empty_bounded_caches()
        # Garbage is set aside and not freed, which could wait for ever on a lock that a thread held at the fork.
        gc.set_debug(gc.DEBUG_SAVEALL)
        gc.collect()
        everything = gc.get_objects()
        seen = {id(each) for each in gc.garbage}
        everything = [each for each in everything if id(each) not in seen]
        # Through a class, the index would refer to the whole program.
        classes = {id(each) for each in everything if isinstance(each, type)}
        seen |= classes
        index = weigh([vars(each) for each in everything if type(each).__name__ == "Cache"], seen)
        seen -= classes
        file.with_suffix(".part").write_text(json.dumps({"index": index.total(), "rest": weigh(everything, seen)}))
        file.with_suffix(".part").replace(file)
    finally:
        os._exit(0)


def _empty_bounded_caches() -> None:
    cached = type(lru_cache(print))
    for each in gc.get_objects():
        if type(each) is cached and each.cache_info().maxsize:
            each.cache_clear()


signal.signal(signal.SIGUSR1, report)
