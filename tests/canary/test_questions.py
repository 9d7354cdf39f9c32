"""What a question is told of languages, names and times does not depend on what its caller may not see."""

import re

import pytest

from tests.support import CODING, ORCHARD, OWNER

QUESTIONS = [
    {"action": "query", "query": "When did I hear the symphony with Wendelin?"},
    {"action": "query", "query": "when did Wendelin last ski"},
    {"action": "query", "query": "what happened last weekend"},
    {"action": "query", "query": "concert", "also": ["Konzert", "Wendelin"], "order": "newest"},
    {"action": "count", "query": "Zahn"},
    {"action": "count", "query": "pies"},
    {"action": "context", "query": "what did I do in summer 2019 and summer 2020"},
    {"action": "count", "query": "kolikrát jsem byla s Petrem"},
    {"action": "context", "query": "What did Wendelin do in 2019?"},
    {"action": "query", "query": "symphony, who went to ski"},
]
HIDDEN = {
    "2019-07-01": "Heard the symphony with Wendelin, who went to ski.",
    "2020-07-01": "Ich war mit Wendelin beim Arzt und die Zähne sind gut.",
    "2019-12-24": "Byłam z psem na spacerze, bo się nudził.",
    "2021-03-01": "Petr přišel na večeři a pak jsem šla s Petrem do kina.",
    "last Saturday": "Wendelin came.",
}


@pytest.fixture(params=["with_model", pytest.param("with_default_model", marks=pytest.mark.slow)])
def with_either_model(request):
    """The default one has an adapter, whose use depends on the diary's words."""
    request.getfixturevalue(request.param)


def test_hidden_entries_change_no_reply_but_the_owners(with_either_model, guarded):
    def replies(secret):
        texts = (guarded.call("diary_search", secret=secret, **question) for question in QUESTIONS)
        return [re.sub(r"(?im)^.*conversation.*$", "", text) for text in texts]

    for secret in (CODING, ORCHARD):
        guarded.write("Heard the symphony in the old hall.", secret=secret)
        guarded.write("Went skiing on the nursery slope.", secret=secret)
    before = {secret: replies(secret) for secret in (CODING, ORCHARD, OWNER)}
    for day, text in HIDDEN.items():
        guarded.write(text, date=day, secret=OWNER)

    assert (replies(CODING), replies(ORCHARD)) == (before[CODING], before[ORCHARD])
    assert all(then != now for then, now in zip(before[OWNER], replies(OWNER), strict=True))
