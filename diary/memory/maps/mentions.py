"""The tools, libraries and files that a text names, and what it says of each. Patterns only: when unsure, a mention."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import pairwise

from diary.memory.capture import agreement
from diary.memory.language import software, vocabulary
from diary.words import fold

TOOL, LIBRARY, FILE = "tool", "library", "file"
USES, FORBIDS, MENTIONS = "uses", "forbids", "mentions"
READ_CHARS, MOST_NAMES, NAME_CHARS = 2_000, 12, 80

# Rivals that are ways of writing, and no software.
_STYLES = frozenset(
    """tabs spaces singlequotes doublequotes 2spaces 4spaces crlf lf camelcase snakecase kebabcase pascalcase
    defaultexports namedexports relativeimports absoluteimports esm commonjs rebase mergecommits rest english czech
    german chinese""".split()
)
_LIBRARY_TOPICS = frozenset({"http", "api", "dates", "frontend", "styling", "validation", "files"})
_TOOLS = frozenset(
    """git npx deno cmake bazel kubectl kubernetes terraform ansible nginx redis systemd curl jq tsc tox alembic clippy
    rustfmt gofmt shellcheck ffmpeg webpack turborepo storybook""".split()
)
_LIBRARIES = frozenset(
    """lodash numpy pandas polars scipy matplotlib pytorch tensorflow pydantic starlette celery jinja2 boto3 serde tokio
    jquery nextjs prisma drizzle typeorm sequelize knex sqlalchemy peewee""".split()
)
_SPELLED = {"datefns": "date-fns", "ospath": "os.path", "styledcomponents": "styled-components"}
_SPELLED |= {"cssmodules": "css-modules"}
_CHOOSING = frozenset("use using uses prefer pouzivej pouzivame nepouzivej".split())
_SHELL = frozenset("cd export echo sudo env set source if for from import def class const let return select".split())

_ADDRESS = re.compile(r"https?://\S+|(?<!\S)\S[^\s@]*+@\S+\.\w+")
_FILE = re.compile(
    r"(?<![\w./~-])(?:[\w.~-]{1,60}/){0,8}(?:[\w.-]{0,60}\w\.(?:py|pyi|[cm]?[jt]sx?|json|toml|ya?ml|md|rst|txt|lock|cfg"
    r"|ini|conf|sh|sql|rs|go|mod|java|kt|rb|php|cs|cpp|hpp|swift|html|s?css|vue|svelte|xml|csv|proto|tf)"
    r"|Makefile|Dockerfile|Justfile|Gemfile|\.(?:env|gitignore|editorconfig|\w{2,20}rc)(?:\.\w{1,20})?)(?![\w/-]|\.\w)"
)
_NOT_A_FILE = re.compile(r"(?:node|next|nuxt|vue|react|moment|day|express|three|chart|d3)\.js", re.IGNORECASE)
_COMMAND = re.compile(r"`(?:\$ )?([a-z][a-z0-9-]{1,30}) +[-.\w][^`\n]*`")
_PACKAGE = r"(@?[a-z][\w.-]{0,40}\w(?:/[a-z][\w-]{0,40})?)"
_INSTALLED = re.compile(
    rf"`(?:npm|pnpm|yarn|bun|pip|uv|uv pip|poetry|cargo|gem) (?:add|install|i) (?:-D |--dev )?{_PACKAGE}"
    rf"|`{_PACKAGE}` (?:library|package|crate|gem)\b|(?<![\w/])(@[a-z][\w-]{{0,40}}/[a-z][\w-]{{0,40}})"
)
_SENTENCE = re.compile(r"(?<=[.!?])\s+|\n")
_REPLACED = re.compile(
    r"\breplaced (\S+) (?:with|by) (\S+)|\b(?:switched|migrated|moved)\b[^.\n]{0,40}? from (\S+) to (\S+)",
    re.IGNORECASE,
)


@dataclass(frozen=True, order=True)
class Name:
    label: str
    kind: str


@dataclass(frozen=True)
class Said:
    names: tuple[tuple[Name, str], ...]
    """Each with `uses`, `forbids` or `mentions`."""
    replacing: tuple[tuple[Name, Name], ...]
    """The new one, and the old."""


def said(text: str, *, is_rule: bool) -> Said:
    return _said(text[:READ_CHARS], is_rule)


def names(text: str) -> list[Name]:
    text = _ADDRESS.sub(" ", text[:READ_CHARS])
    files = [path for path in _FILE.findall(text) if not _NOT_A_FILE.fullmatch(path)]
    rest = _FILE.sub(lambda path: path[0] if _NOT_A_FILE.fullmatch(path[0]) else " file ", text)
    kinds = {_SPELLED.get(word, word): _known()[word] for word in _known_in(rest)}
    for program in _COMMAND.findall(text):
        if program not in _SHELL:
            kinds.setdefault(program, _known().get(program, TOOL))
    for groups in _INSTALLED.findall(text):
        kinds.setdefault("".join(groups), _known().get("".join(groups), LIBRARY))
    kinds |= {path.removeprefix("./"): FILE for path in files}
    return [Name(label, kind) for label, kind in kinds.items() if len(label) <= NAME_CHARS][:MOST_NAMES]


def spellings(label: str) -> list[str]:
    others = dict(vocabulary.table(software.SPELLINGS)).get(re.sub(r"[-.]", "", label))
    return [label, *(others.split(", ") if others else ())]


@lru_cache(maxsize=2048)
def _said(text: str, is_rule: bool) -> Said:
    roles = dict.fromkeys(names(text), MENTIONS)
    replacing = []
    # A decision's reasons and alternatives follow its first line, and choose nothing.
    stated = re.split(r"\n(?:Reasons|Alternatives): ", text)[0]
    for sentence in _SENTENCE.split(stated) if roles else ():
        here = [name for name in names(sentence) if name in roles and name.kind != FILE]
        if not here:
            continue
        used, banned = _sides(sentence, here) if is_rule else ([], [])
        roles |= dict.fromkeys(used, USES) | dict.fromkeys(banned, FORBIDS)
        for new in used:
            replacing += [(new, old) for old in banned if len(used) == 1 or _are_rivals(new, old)]
        for groups in _REPLACED.findall(sentence):
            olds, news = ([name for name in names(f"use {word}") if name in here] for word in filter(None, groups))
            replacing += [(new, old) for new in news for old in olds if new != old]
    return Said(tuple(roles.items()), tuple(dict.fromkeys(replacing)))


def _sides(sentence: str, here: list[Name]) -> tuple[list[Name], list[Name]]:
    """A ban counts only when it is of names alone: "never run pytest in parallel" forbids one way of using it."""
    rule = agreement.stance(sentence)
    banned = [name for name in here if any(_is_term(name, term) for term in rule.forbids)]
    used = [name for name in here if name not in banned and any(_is_term(name, term) for term in rule.favours)]
    outright = all(any(_is_term(name, term) for name in banned) for term in rule.forbids)
    qualified = re.search(r"\b(?:without|unless|before|after|bez)\b", sentence) or (rule.context and not used)
    return used, banned if outright and not qualified else []


def _is_term(name: Name, term: str) -> bool:
    """A stance holds stems."""
    word = _word(name)
    return word.startswith(term) and len(word) - len(term) <= (2 if len(term) > 2 else 0)


def _are_rivals(one: Name, other: Name) -> bool:
    return vocabulary.are_rivals(_word(one), _word(other))


def _word(name: Name) -> str:
    return re.sub(r"[-.]", "", name.label)


def _known_in(text: str) -> Iterator[str]:
    """A name that is an everyday word too counts in code, after a word that chooses, or beside a rival."""
    words = vocabulary.words(text)
    present = [word for word in dict.fromkeys(words) if word in _known()]
    marked = {fold(word) for word in re.findall(r"(?:`|(?<=[a-z,] )(?=[A-Z]))(\w+)", text)} if present else set()
    chosen = {word for before, word in pairwise(words) if before in _CHOOSING}
    for word in present:
        rivalled = any(vocabulary.are_rivals(word, other) for other in present)
        if word not in software.EVERYDAY or rivalled or word in marked or word in chosen:
            yield word


@cache
def _known() -> dict[str, str]:
    kinds = {
        name: LIBRARY if topic in _LIBRARY_TOPICS else TOOL
        for topic, rivals in vocabulary.table(software.RIVALS)
        for name in rivals.split()
        if name not in _STYLES
    }
    return kinds | dict.fromkeys(_TOOLS, TOOL) | dict.fromkeys(_LIBRARIES, LIBRARY)
