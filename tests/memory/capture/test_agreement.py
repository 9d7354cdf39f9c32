import pytest

from diary.memory.capture.agreement import Stance, keys, relation, stance
from diary.memory.language.vocabulary import subjects

PAIRS = """
reversed | don't use npm, use pnpm | don't use pnpm, use npm
reversed | use pnpm instead of npm | no, switch to yarn please
reversed | use pnpm | never use pnpm
reversed | use pnpm | Actually, we use npm in this repo.
reversed | nepoužívej npm, používej pnpm | use npm instead of pnpm
reversed | 不要用npm，用pnpm | 不要用pnpm，用npm
reversed | Use pnpm as the package manager. | switch from pnpm to bun
reversed | always run the linter | never run the linter
reversed | don't use default exports | use default exports
reversed | use tabs for indentation | indent with spaces
reversed | use 2 spaces | use four spaces
reversed | prefer composition over inheritance | prefer inheritance over composition
reversed | always add semicolons | no semicolons
reversed | write comments in English | write comments in Czech
reversed | max line length is 100 | max line length is 120
reversed | lodash is banned | lodash is fine
reversed | always run tests before committing | don't run tests before committing
reversed | vždy piš testy | nikdy nepiš testy
reversed | use pnpm not npm | go back to npm
reversed | stop adding comments | always add comments
reversed | use tabs in Makefiles | use spaces in Makefiles
reversed | enable strict mode | disable strict mode
reversed | don't use npm, use pnpm | I changed my mind: use npm, not pnpm
reversed | always use pnpm | stop using pnpm, go back to npm
reversed | never use emojis | používej emoji
reversed | always run tests before committing | nespouštěj testy před commitem
reversed | piš komentáře česky | write comments in English
reversed | use poetry | we dropped poetry, use uv
reversed | use pnpm | we moved from pnpm to bun
reversed | use prisma | we switched to drizzle
reversed | don't use lodash | lodash is okay now
reversed | Use npm as the package manager. | we're on pnpm now, stop using npm
reversed | Use npm as the package manager. | přestaň používat npm, jedeme na pnpm
reversed | use poetry, not pip | forget poetry, we moved to uv
reversed | use npm | ditch npm for pnpm
reversed | use uv | this project uses poetry
reversed | use npm | wrong package manager, it's pnpm
reversed | use pnpm instead of npm | actually, use npm after all
reversed | never mock the database | it's fine to mock the database
same | don't use npm, use pnpm | use pnpm instead of npm
same | use pnpm | Always use pnpm, never npm or yarn.
same | pnpm, not npm | místo npm používej pnpm
same | use pnpm because npm is slow | we use pnpm here
same | never use em dashes | Don't use em-dashes!
same | stop adding comments | no comments please
same | never push to main | do not push to main
same | nikdy nepoužívej any | never use `any`
same | use pytest for tests | use pytest
same | You used npm again. Use pnpm. | from now on use pnpm
same | never skip the tests | don't skip tests
unrelated | use tabs in Makefiles | use spaces in Python
unrelated | use tabs in Makefiles | use spaces
unrelated | use sqlite in tests | use postgres in production
unrelated | use sqlite for tests | use postgres
unrelated | use pnpm | use uv
unrelated | don't use npm | don't use yarn
unrelated | don't use npm | use pnpm
unrelated | don't use npm or yarn | use npm
unrelated | don't use default exports | use exports
unrelated | never use em dashes | use dashes
unrelated | never run the linter | always run the tests
unrelated | never push to main | always push to feature branches
unrelated | run lint before committing | run lint after committing
unrelated | use tabs in Go and spaces in Python | use spaces in Go and tabs in Python
unrelated | use ruff | use black
unrelated | use ruff for linting | use black for formatting
unrelated | never force push | never push
unrelated | never commit without asking | always commit
unrelated | use jest for unit tests | use vitest for component tests
unrelated | always open port 80 | always open port 443
unrelated | never log passwords | never log tokens
unrelated | deploy if the tests pass | deploy if the tests don't pass
unrelated | use npm in the frontend | use pnpm
unrelated | use snake_case for functions | use PascalCase for classes
unrelated | don't use npm in Docker | use npm
unrelated | never commit to main | never commit to develop
unrelated | the API is slow | the API is fast
unrelated | Use pnpm. It is pinned to version 8. | Use pnpm. Never commit the lockfile.
unrelated | test against postgres | test against mysql too
unrelated | don't use print, use the logger | don't use print, use structlog
unrelated | Redis is the cache. Keys expire after an hour. | Postgres is the store. Keys expire after an hour.
unrelated | copy from staging to production | copy from production to staging
unrelated | never run all tests | always run tests
unrelated | don't only run unit tests | run unit tests
unrelated | never use your own crypto | use crypto
unrelated | always fetch first | use axios first
unrelated | support postgres | support mysql
unrelated | also use playwright | use cypress
unrelated | 🙂 | !!!
"""


@pytest.mark.parametrize(("expected", "a", "b"), [line.split(" | ") for line in PAIRS.strip().splitlines()])
def test_how_two_rules_relate(expected, a, b):
    assert relation(a, b) == relation(b, a) == expected
    assert relation(a, a) == relation(stance(b), b) == "same"
    assert expected == "unrelated" or keys(a) & keys(b)


@pytest.mark.parametrize("rule", ["don't use default exports", "never use em dashes", "never run the linter"])
def test_a_bare_prohibition_favours_nothing(rule):
    assert stance(rule).forbids
    assert not stance(rule).favours


def test_a_stance_has_two_sides_and_a_context():
    assert stance("In CI, use pnpm rather than npm") == Stance({"pnpm"}, {"npm"}, {"ci"})


def test_keys_set_aside_rules_on_other_matters():
    others = [f"use pnpm in service{number}" for number in range(300)] + ["use pytest", "never push to main"]
    assert not any(keys("use npm") & keys(other) for other in others)


@pytest.mark.parametrize(
    ("prompt", "rule"),
    [
        ("install the dependencies and add lodash", "don't use npm, use pnpm"),
        ("which package manager?", "use pnpm"),
        ("add lodash", "use pnpm"),
        ("nainstaluj závislosti", "use yarn"),
        ("安装依赖", "不要用npm，用pnpm"),
        ("write a spec for the parser", "use vitest, not jest"),
        ("open a pull request", "never push to main"),
        ("reformat this file", "tabs, not spaces"),
    ],
)
def test_a_prompt_meets_a_rule_on_its_topic(prompt, rule):
    assert subjects(prompt) & subjects(rule)


@pytest.mark.parametrize(
    "prompt",
    ["what is the capital of France?", "make the header black", "write some poetry about yarn", "do the rest", ""],
)
def test_an_everyday_prompt_has_no_topic(prompt):
    assert subjects(prompt) == frozenset()
