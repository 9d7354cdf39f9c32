import subprocess
import sys
from unittest.mock import Mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from diary.memory.capture import sentences
from diary.memory.capture.agreement import keys, relation
from diary.memory.capture.statements import Statement, in_conversation, in_prompt, of
from diary.memory.language.czech import CZECH
from diary.memory.language.english import ENGLISH
from diary.memory.language.subjects import subjects
from diary.memory.language.word_kinds import Cues
from tests.support.prompts import FOLDER, labelled, score


def texts(prompt):
    return [statement.text for statement in in_prompt(prompt)]


def test_precision_and_recall_on_the_labelled_prompts():
    prompts = [prompt for file in FOLDER.glob("*.txt") for prompt in labelled(file)]
    assert len(prompts) >= 400
    assert 0.45 < sum(is_rule for _, is_rule in prompts) / len(prompts) < 0.55
    result = score(prompts)
    assert result.precision >= 0.95, result.false
    assert result.recall >= 0.80, result.missed


@pytest.mark.parametrize(
    "prompt",
    [
        "don't use npm, use pnpm",
        "don't use default exports",
        "never use em dashes",
        "never run the linter",
        "use pnpm instead of npm",
        "no, switch to uv please",
        "Don't use npm. Use pnpm.",
        "You pushed to main. Never do that again.",
        "Nepoužívej npm, používej pnpm.",
        "不要用npm，用pnpm",
    ],
)
def test_a_correction_is_explicit_and_kept_word_for_word(prompt):
    assert in_prompt(prompt) == [Statement(prompt, "rule", explicit=True, destructive=False, everywhere=False)]


def test_the_task_around_a_rule_is_left_out():
    assert texts("fix the test, and from now on use pnpm") == ["from now on use pnpm"]
    assert texts("Never use var, now fix the header") == ["Never use var"]
    assert texts("Add a form.\n\nRules:\n- no classes\n- use ruff") == ["no classes", "use ruff"]


def test_a_rule_after_a_long_paste_is_found():
    assert texts("```\n" + "never use this line\n" * 50_000 + "```\nand never use var") == ["never use var"]


def test_a_preference_is_only_inferred():
    assert in_prompt("I prefer short functions") == [
        Statement("I prefer short functions", "preference", explicit=False, destructive=False, everywhere=False)
    ]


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
    assert texts("always deploy with token=abc123def456") == ["always deploy with token=[masked]"]


def test_a_conversation_yields_candidates_of_each_kind():
    conversation = """User: why is the build red?
Assistant: Let me look. Always happy to help! Never use force here. The root cause was a stale lockfile.
User: ok. We decided to go with Postgres because of JSONB. Never edit the lockfile by hand. I prefer small commits.
"""
    assert {(found.kind, found.text, found.explicit) for found in in_conversation(conversation)} == {
        ("gotcha", "The root cause was a stale lockfile.", False),
        ("decision", "We decided to go with Postgres because of JSONB.", False),
        ("rule", "Never edit the lockfile by hand.", False),
        ("preference", "I prefer small commits.", False),
    }


def test_a_conversation_is_read_only_until_it_has_given_enough():
    turns = [f"User: Never edit the lockfile of app{number}.\n" for number in (1, 1, 2, 3)]
    assert in_conversation("".join(turns), enough=2) == in_conversation("".join(turns))[:2]
    assert len(in_conversation("".join(turns))) == 3


def test_a_repeated_sentence_is_judged_once(monkeypatch):
    judge = Mock(wraps=sentences._sentence)
    monkeypatch.setattr(sentences, "_sentence", judge)
    assert [found.text for found in in_conversation("We use S3.\n" * 500)] == ["We use S3."]
    assert judge.call_count == 1


WORDS = sorted({word for file in FOLDER.glob("*.txt") for prompt, _ in labelled(file) for word in prompt.split()[:3]})


@given(st.lists(st.sampled_from(WORDS) | st.text(max_size=3), max_size=8).map(" ".join))
def test_any_text_is_survived(text):
    assert all(found.text.strip() for found in in_prompt(text) + in_conversation(text))
    assert of(text).explicit
    assert relation(text, text) == "same"
    assert keys(text)
    assert "" not in subjects(text)


def test_hooks_can_import_these_without_any_other_package():
    names = "masking", "capture.statements", "capture.agreement", "scanning.scan", "workspace"
    modules = ", ".join(f"diary.memory.{name}" for name in names)
    subprocess.run([sys.executable, "-S", "-c", f"import {modules}"], cwd=FOLDER.parents[2], check=True)


@pytest.mark.parametrize("language", [ENGLISH, CZECH])
def test_a_cue_with_nothing_after_it_is_survived(language):
    phrases = {phrase for cues in language if isinstance(cues, Cues) for phrase in cues._phrases.split(",")}
    for text in {" ".join(choice.split("/")[0] for choice in phrase.split()) for phrase in phrases}:
        assert all(found.text.strip() for found in in_prompt(text) + in_prompt(f"no, {text}"))
        assert relation(text, text) == "same"


@pytest.mark.parametrize("prompt", ["go go go", "test test", "použij použij"])
def test_a_repeated_verb_is_no_rule(prompt):
    assert in_prompt(prompt) == []
