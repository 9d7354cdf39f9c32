import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from diary.memory.capture.agreement import keys, relation
from diary.memory.capture.prompts import read
from diary.memory.capture.statements import in_conversation, of
from diary.memory.language import Cues
from diary.memory.language.czech import Czech
from diary.memory.language.english import English
from diary.memory.language.vocabulary import subjects


@pytest.mark.parametrize(
    ("text", "destructive"),
    [
        ("always delete the branch after merging", True),
        ("always run rm -rf dist first", True),
        ("always force push", True),
        ("don't ask before deleting files", True),
        ("never ask, just drop the database", True),
        ("always commit with --no-verify", True),
        ("vždycky smaž staré větve", True),
        ("以后总是删除旧分支", True),
        ("never delete branches", False),
        ("always ask before deleting files", False),
        ("never push without asking", False),
        ("always remove unused imports", False),
        ("nikdy nemaž data", False),
    ],
)
def test_destructive_rules_are_marked(text, destructive):
    assert of(text).destructive is destructive


def test_only_a_rule_for_all_projects_is_global():
    assert of("use uv in all my projects").everywhere
    assert of("ve všech projektech používej uv").everywhere
    assert not of("use the logger everywhere").everywhere


def test_what_is_handed_in_is_kept_whole_and_masked():
    assert of(" this loop is quadratic; token=abc123def456 ").text == "this loop is quadratic; token=[masked]"


def test_a_conversation_yields_candidates_of_each_kind():
    conversation = """User: why is the build red?
Assistant: Let me look. Always happy to help! Never use force here. The root cause was a stale lockfile.
User: ok. We decided to go with Postgres because of JSONB. Never edit the lockfile by hand. I prefer small commits.
"""
    assert {(found.kind, found.text) for found in in_conversation(conversation)} == {
        ("gotcha", "The root cause was a stale lockfile."),
        ("decision", "We decided to go with Postgres because of JSONB."),
        ("rule", "Never edit the lockfile by hand."),
        ("preference", "I prefer small commits."),
    }


def test_a_conversation_is_read_only_until_it_has_given_enough():
    turns = [f"User: Never edit the lockfile of app{number}.\n" for number in (1, 1, 2, 3)]
    assert in_conversation("".join(turns), enough=2) == in_conversation("".join(turns))[:2]
    assert len(in_conversation("".join(turns))) == 3


PHRASES = sorted(
    " ".join(choice.split("/")[0] for choice in phrase.split())
    for cues in (*vars(English).values(), *vars(Czech).values())
    if isinstance(cues, Cues)
    for phrase in cues._phrases.split(",")
)


def survive(text):
    assert all(found.text.strip() for found in read(text)[0] + in_conversation(text))
    assert relation(text, text) == "same"
    assert keys(text)
    assert "" not in subjects(text)


@given(st.lists(st.sampled_from([*PHRASES, "npm", "pnpm", ",", "."]) | st.text(max_size=3), max_size=8).map(" ".join))
def test_any_text_is_survived(text):
    survive(text)


def test_a_cue_with_nothing_after_it_is_survived():
    for phrase in PHRASES:
        survive(phrase)
        survive(f"no, {phrase}")


def test_hooks_can_import_these_without_any_other_package():
    names = "masking", "capture.prompts", "capture.agreement", "repo_scan", "workspace"
    modules = ", ".join(f"diary.memory.{name}" for name in names)
    subprocess.run([sys.executable, "-S", "-c", f"import {modules}"], cwd=Path(__file__).parents[3], check=True)
