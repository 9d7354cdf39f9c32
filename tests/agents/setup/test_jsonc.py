import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from diary.agents.setup import jsonc

WORDS = st.sampled_from(["a", "b", "c", "//", "/* x */", '",]', "ž\\"])
VALUES = st.recursive(
    st.sampled_from([None, True, 1, 2.5]) | WORDS,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=10,
)
OBJECTS = st.dictionaries(WORDS, VALUES, max_size=4)


@settings(max_examples=150)
@given(OBJECTS, OBJECTS, st.sampled_from([None, 0, 2, "\t"]), st.booleans())
def test_any_change_means_what_was_asked(old, new, indent, commented):
    text = json.dumps(old, indent=indent)
    text = text.replace("\n", ' // "c", }\n') if commented else text
    changed = jsonc.loads(jsonc.updated(text, new), comments=commented)
    assert json.dumps(changed, sort_keys=True) == json.dumps(new, sort_keys=True)


@pytest.mark.parametrize(
    "text",
    [
        "{}",
        '{"a":1.50,"b":"\\u017e"}',
        '{\n\t"a": 1 // one\n}\n',
        '{\n    "a": [1,], /* one */\n    // last\n}',
        "{\n  // nothing yet\n}",
        '// top\n{ "a": "http://x" }',
    ],
)
def test_adding_and_removing_a_key_gives_the_same_text(text):
    old = jsonc.loads(text, comments=True)
    assert jsonc.updated(jsonc.updated(text, old | {"new": {"list": [1]}}), old) == text
