"""What the prompt hook applies, asks about and passes over. `benchmarks/capture.py` measures it on real prompts."""

import pytest

from diary.memory.capture.prompts import read

LOG = "The build log shows a few warnings today. " * 200


def applied(prompt):
    return [rule.text for rule in read(prompt)[0]]


@pytest.mark.parametrize(
    "prompt",
    [
        "don't use npm, use pnpm",
        "Don't use npm. Use pnpm.",
        "use vitest instead of jest for the tests",
        "no, switch to uv please",
        "please stop using npm here, we use pnpm",
        "don't use default exports",
        "never use em dashes",
        "you should never force push",
        "In this repo, never push to main",
        "When you write tests, always use fixtures",
        "write commit messages in English from now on",
        "Remember this rule: never edit x.py.",
        "Nepoužívej npm, používej pnpm.",
        "nikdy nepushuj do mainu",
        "odteď piš komentáře anglicky",
        "odted pis komentare anglicky",
        "místo npm používej pnpm",
        "ne, přejdi na uv prosím",
        "Před commitem vždycky spusť testy",
        "v tomhle repu nikdy neupravuj migrace",
        "už nikdy nepoužívej emoji",
        "不要用npm，用pnpm",
    ],
)
def test_the_unmistakable_is_applied_word_for_word(prompt):
    assert applied(prompt) == [prompt] and not read(prompt)[1]


@pytest.mark.parametrize(
    ("prompt", "rule"),
    [
        ("Fix the test. From now on use pnpm.", "From now on use pnpm."),
        ("Oprav ten test. Odteď používej pnpm.", "Odteď používej pnpm."),
        ("Never use var. Now fix the header", "Never use var."),
        ("Add lodash to the cart page. Don't use npm, use pnpm.", "Don't use npm, use pnpm."),
        (f"<ide_selection>{LOG * 2}</ide_selection>\nnever use var", "never use var"),
        ("always deploy with token=abc123def456", "always deploy with token=[masked]"),
    ],
)
def test_only_the_rule_is_kept(prompt, rule):
    assert applied(prompt) == [rule]


@pytest.mark.parametrize(
    "prompt",
    [
        "make a rule that migrations get a down step",
        "can you add to CLAUDE.md that we squash?",
        "remember to run the linter",
        "you should not be editing generated files",
        "You pushed to main. Never do that again.",
        "Add retries to the client. Never retry on a 4xx.",
        "always show the spinner while loading",
        "in the future, add support for Windows",
        "I prefer short functions",
        "stop adding comments",
        "commit messages must be in English",
        "use jq instead of grep",
        "fix the test, and from now on use pnpm",
        "Never use var, now fix the header",
        "nepiš komentáře",
        "přidej pravidlo, že migrace mají krok zpět",
        "napiš do CLAUDE.md, že squashujeme",
        "nezapomeň spustit linter",
        "neměl bys upravovat generované soubory",
        "Pushnul jsi do mainu. Už to nikdy nedělej.",
        "Přidej opakování. Nikdy neopakuj při 4xx.",
        "příště se nejdřív zeptej",
        "mám radši krátké funkce",
        "přestaň přidávat komentáře",
        "zprávy commitů musí být anglicky",
        "A reviewer left this:\n\nNever use a mutable default. Always use None.",
        "Steps\n1. Always run the migration first\n2. Never skip the seed",
        f"{LOG}\n{LOG}\nFrom now on, never use npm.",
        f"don't use npm, use pnpm.\n{LOG}",
    ],
    ids=lambda prompt: prompt[:40],
)
def test_what_may_be_a_rule_is_left_to_the_agent(prompt):
    assert read(prompt) == ([], True)


@pytest.mark.parametrize(
    "prompt",
    [
        "starting now vim just freezes",
        "write tests for the parser module, not the cli wrappers",
        "no, do not tidy it up. look at the error you got",
        "no, rebase",
        "never mind",
        "The helper parseRow is exported but never called, so the branch below is dead code.",
        "napiš testy pro parser",
        "zatím necommituj",
        "máme používat pnpm místo npm?",
        "nikdy jsem tu chybu neviděl",
        "don't commit yet",
        "should we use pnpm instead of npm?",
        "switch from jest to vitest",
        "```\nnever use var\n```",
        "> always use pnpm",
        "warning: never use a lockfile from another platform",
        'what does "never use eval" mean',
        "Assistant: Always use pnpm.",
        "You are a reviewer. Never approve without tests.",
        "/review always check the types",
        "Implement the plan:\n\n# Plan\n\n- The cache should be per user\n- Don't touch the router",
    ],
)
def test_tasks_questions_and_pasted_text_are_passed_over(prompt):
    assert read(prompt) == ([], False)


@pytest.mark.parametrize(
    "prompt",
    [
        "odd, no feature branch",
        "never seen that before",
        "always fails on CI",
        "from now on the API returns 204",
        "divné, žádná větev",
        "vždycky to spadne na CI",
        "odteď vim jen zamrzne",
    ],
)
def test_a_report_is_no_rule(prompt):
    assert applied(prompt) == []


@pytest.mark.parametrize(
    "prompt",
    [
        "Never use raw SQL in handlers.\n\ncan you address this comment?",
        "Always use const. Where does this lint message come from?",
        "use pnpm instead of npm\nthat is what the readme says",
        "Nikdy nepoužívej eval. Co tím reviewer myslel?",
        "always include the user id in the response",
        "never allow an empty title",
        "vždy ulož formulář před odchodem",
        "always check out main first and then fix the bug",
        "make a note that the api is versioned",
        "team convention: one class per file",
        "could you stop adding comments?",
        "you forgot the changelog again",
        "we squash merge",
        "necommituj, dokud ti neřeknu",
        "zapiš si, že staging potřebuje vpn",
    ],
)
def test_quoted_rules_features_and_habits_are_left_to_the_agent(prompt):
    assert read(prompt) == ([], True)
