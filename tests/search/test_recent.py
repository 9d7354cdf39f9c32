"""Lists of matches that follow the index are those that a new process would read."""

import random

from diary.access.caller import OWNER
from diary.journal import entries
from diary.search import recent
from diary.search.cache import Cache
from diary.store.database import driver

WORDS = "river bridge neighbour neighbourhood walked walking soup".split()
EXPRESSIONS = '"river"', '"walk"', '("neighbo"*) NOT "neighbour"', '"river bridge"', '"§autumn" OR "soup"'


def test_lists_stay_right_through_writes_edits_and_bursts(diary, monkeypatch):
    def live(cache, expression):
        with diary.home.db.read() as conn:
            cache.catch_up(driver(conn))
            ids = cache.postings(driver(conn), expression)
        return ids[cache.owner[ids] > 0].tolist()

    monkeypatch.setattr(recent, "MOST", 12)
    monkeypatch.setattr(recent, "MOST_AT_ONCE", 4)
    rng, following, written = random.Random(25), Cache(None, (), 0), []
    for _ in range(60):
        for _ in range(rng.choice([0, 1, 1, 1, 2, 6])):
            text, tags = " ".join(rng.sample(WORDS, 3)), rng.choice(["", "autumn"])
            if written and rng.random() < 0.3:
                entries.update(diary.home, OWNER, rng.choice(written), content=text, tags=tags)
            else:
                written.append(entries.write(diary.home, OWNER, text, source="test", tags=tags).id)
        for expression in rng.sample(EXPRESSIONS, 2):
            assert live(following, expression) == live(Cache(None, (), 0), expression)
    assert all(live(following, expression) for expression in EXPRESSIONS)
