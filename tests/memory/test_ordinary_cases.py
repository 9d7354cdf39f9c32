"""The ordinary cases at which memory tools are known to fail."""

import json

import pytest

from diary.words import tokens
from tests.support import configure, in_process
from tests.support.memory import agent_in, make_repo


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("don't use npm, use pnpm", "don't use pnpm, use npm"),
        ("use pnpm instead of npm", "switch to yarn"),
        ("always use default exports", "never use default exports"),
        ("nepoužívej npm, používej pnpm", "nepoužívej pnpm, používej npm"),
    ],
)
def test_a_reversal_supersedes(with_model, agent, first, second):
    old, new = agent.correct(first), agent.correct(second)
    assert agent.packed() == agent.find() == [new]
    assert agent.find(status="superseded") == [old]
    assert "Contradictions: none" in agent.ask("quality")


@pytest.mark.parametrize("rule", ["don't use default exports", "never use em dashes", "never run the linter"])
def test_a_bare_prohibition_stays_one_rule_in_its_own_words(agent, rule):
    agent.say("one", rule)
    assert agent.start("two").splitlines()[2:] == [f"- {rule} (#1)"]


@pytest.mark.parametrize(
    "correction",
    ["use pnpm instead of npm", "no, switch to uv please", "nepoužívej npm, používej pnpm", "不要用 npm，用 pnpm"],
)
def test_a_correction_is_noticed_without_a_model(agent, correction):
    assert "recall memory reject 1" in agent.say("one", correction)["notice"]
    assert correction in agent.start("two")


def test_a_rule_meets_the_prompts_that_it_is_about_and_no_others(with_model, agent):
    agent.correct("never use em dashes")
    agent.add("The staging database is reset every night at two.")
    rule = agent.correct("don't use npm, use pnpm")
    for prompt in ("install the dependencies and add lodash", "which package manager?"):
        assert agent.packed(prompt) == agent.find(prompt)[:1] == [rule], prompt
        assert agent.say(prompt, prompt)["context"] == agent.pack(prompt)
    for prompt in ("what is the capital of Mongolia?", "a recipe for plum dumplings", "thanks, go on"):
        assert agent.pack(prompt) == agent.say(prompt, prompt)["context"] == "", prompt
        assert agent.find(prompt) == [], prompt


@pytest.mark.parametrize(
    ("files", "wanted"),
    [
        (
            {"package_json": json.dumps({"scripts": {"test": "vitest", "build": "tsc"}}), "pnpm-lock_yaml": ""},
            ["pnpm test", "pnpm run build"],
        ),
        (
            {"pyproject_toml": "[tool.pytest.ini_options]\n[tool.ruff]\n", "uv_lock": ""},
            ["uv run pytest", "ruff check"],
        ),
        ({"go_mod": "module example.com/shop\n"}, ["go test ./...", "go build ./..."]),
        ({"Cargo_toml": '[package]\nname = "shop"\n'}, ["cargo test", "cargo build"]),
    ],
)
def test_a_repo_is_scanned_on_first_sight(diary, tmp_path, files, wanted):
    rules = "# Always follow these\n\n- Never commit generated files.\n"
    with agent_in(make_repo(tmp_path / "new", AGENTS_md=rules, **files), diary.home) as agent:
        pack = agent.pack()
    assert [text for text in [*wanted, "Never commit generated files"] if text not in pack] == []
    assert "Always follow these" not in pack


def test_a_session_starts_with_memories_that_do_not_name_their_repo(agent):
    agent.add("Prices are stored in cents.")
    assert "Prices are stored in cents." in agent.start("one")
    assert agent.start("two", workspace="github.com/acme/other") == ""


def test_size_is_limited_going_in_and_coming_out(agent):
    assert "limit of 10,000" in agent.refusal("save", content="word " * 200_000)
    assert "limit of 10,000" in agent.refusal("search", "memory_search", query="word " * 200_000)
    long = agent.add("invoices " * 1_100)
    pack = agent.pack("invoices", budget=100)
    assert tokens(pack) <= 100 and f"cut: read #{long}" in pack
    assert len(agent.ask(query="invoices")) < 1_200 < len(agent.get(long))


def test_blank_text_is_refused(agent):
    for action in ("save", "correct", "review", "decide", "summarize", "extract"):
        for blank in ("", " \n\t", "\u200b"):
            assert "blank" in agent.refusal(action, content=blank), (action, blank)
    assert agent.find(status="all") == []


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("Žluťoučký kůň je testovací řetězec.", "zlutoucky"),
        ("Nasazení konzultuj s Kateřinou.", "Kateřina"),
        ("部署之前必须备份数据库", "备份"),
    ],
)
def test_other_languages_are_found(agent, text, query):
    agent.add("Prices are stored in cents.")
    wanted = agent.add(text)
    assert agent.find(query) == agent.packed(query) == [wanted]


def test_search_syntax_is_only_text(agent):
    wanted = agent.add("Prices are stored in cents.")
    for query in ('"cents', "cents AND (", "NOT cents*", "[cents] ^ NEAR/2", "cents:'; --"):
        assert agent.find(query) == [wanted], query
        agent.pack(query)


@pytest.mark.parametrize("broken", [False, True])
def test_model_trouble_stops_no_correction_and_is_said(folder, repo, tmp_path, broken):
    if broken:
        for name in ("model.onnx", "tokenizer.json"):
            (tmp_path / name).write_text("not a model")
        configure(folder, modelPath=str(tmp_path))
    with in_process(folder) as session, agent_in(repo, session.home) as agent:
        rule = agent.correct("use pnpm instead of npm")
        assert agent.find("pnpm") == [rule]
        assert "keywords only" in agent.ask(query="something else entirely")
