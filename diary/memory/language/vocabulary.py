"""Splits text into words, with one spelling for each known name, and tells their language and their topics."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby

from diary.memory.language import software
from diary.memory.language.czech import CZECH, NEGATED, Czech
from diary.memory.language.english import ENGLISH, English
from diary.words import fold

# The plain Chinese forms. Their cue words are read as English ones, and the words between them stay as they are.
GLOSSES = """
, from now on: 以后都 以后 今后 从现在开始 从现在起 从今以后 往后 下次
, always do: 总是要 一定要 始终 每次都要 都要 务必 必须 永远要 一律
, always use: 总是使用 总是用 始终使用 一律用 一律使用 统一用 统一使用 必须使用 必须用 永远用 只用 只使用 一定要用
, never do: 永远不要 绝对不要 千万不要 千万别 禁止 严禁 不准 不许 不要再 别再 绝不 都不要
, never use: 永远不要用 永远不要使用 禁止使用 不要再用 别再用 不要再使用 绝对不要用
, dont use: 不要用 不要使用 别用 别使用 请勿使用 不能用
, dont put: 不要 请勿
, dont forget: 不要忘记 不要忘了 别忘了 别忘记
, dont worry: 不要担心 别担心 不用 不要紧
use: 用 使用 请用 请使用 要用 都用
, switch to: 改用 换成 换用 切换到
we use: 我们用 我们使用 我们都用
we dont use: 我们不用 我们不使用
instead of: 而不是 而非 代替 替代 取代
no ,: 不对 错了
, remember ,: 记住 请记住
, i prefer: 我更喜欢 我喜欢 我偏好
in this repo: 这个项目 本项目 这个仓库 在这个项目里 在这个项目中
in all projects: 所有项目 在所有项目中
for now: 暂时 这次 先不要 先别 先用 今天
this: 这个 这里 那个 这段 这行
?: 吗 呢 为什么 怎么 如何 是否 还是 什么
fails: 报错 失败 崩溃
says: 说
please: 请
delete files: 删除 删掉 清空
"""

# Words that hold a cue without meaning it.
WHOLE = "用户 应用 调用 费用 作用 引用 用例 可用 有用 没用 通用 常用 启用 禁用 请求 申请 说明 用于 用来".split()

Language = English | Czech

_WORD = r"[a-z0-9]+(?:'[a-z]+|\+\+|#|(?:\.\d+)+)?|[:.!?](?!\w)|[,;。、]|[^\W_a-z0-9]+"
PUNCTUATION = frozenset(",;:.!?。、")
_AFTER_A_NOUN = PUNCTUATION | {"in", "as", "or", "unless", "is", "v", "anywhere", "use"}

_MOST_CHARACTERS = 8192
# Two words whose topic is not that of either one. An empty topic is none.
_PHRASES = {
    "pull request": "git", "merge request": "git", "type hints": "typing", "type hint": "typing",
    "type check": "typing", "type error": "typing", "type errors": "typing", "error handling": "errors",
    "github actions": "ci", "cargo add": "packages", "go get": "packages", "go mod": "packages",
    "node modules": "packages", "lock file": "packages", "requirements txt": "packages", "line length": "formatting",
    "variable names": "naming", "environment variable": "secrets", "environment variables": "secrets",
    "api key": "secrets", "api keys": "secrets", "log in": "", "git log": "git", "log out": "", "pr comment": "",
    "pr comments": "", "base image": "containers", "push notification": "", "push notifications": "",
}  # fmt: skip
_FETCHING = frozenset("add remove upgrade update bump pridej aktualizuj".split())
_CHOOSING = frozenset(
    "use using uses prefer with switch never instead not run add pouzivej pouzivame nepouzivej pouzij misto".split()
)


def table(text: str) -> Iterator[tuple[str, str]]:
    """Yield the rows of a `name: words` table. An indented line continues the row above."""
    for row in text.replace("\n ", " ").strip().splitlines():
        name, _, rest = row.partition(": ")
        yield name, rest


@cache
def rival_groups() -> dict[str, frozenset[int]]:
    """Map each name to the groups of rivals that it is in."""
    groups: dict[str, frozenset[int]] = {}
    for number, (_, names) in enumerate(table(software.RIVALS)):
        for name in names.split():
            groups[name] = groups.get(name, frozenset()) | {number}
    return groups


def are_rivals(one: str, other: str) -> bool:
    return one != other and one in rival_groups() and not rival_groups()[one].isdisjoint(rival_groups().get(other, ()))


def split_words(text: str) -> list[str]:
    """Split text into folded words, and the punctuation between clauses."""
    text = fold(text)
    if not text.isascii() and max(text) >= "一":
        pattern, glosses = _glosses()
        text = pattern.sub(lambda cue: glosses[cue[0]], text)
    spellings = _spellings()
    found: list[str] = []
    for word in re.findall(_WORD, text):
        word = word.replace("'", "")
        if found and (joined := spellings.get(f"{found[-1]} {word}")):
            found[-1] = joined
        else:
            found.append(word)
    for at, word in enumerate(found):
        # With no noun after it, "any" is TypeScript's type.
        if word == "any" and (found[at + 1 : at + 2] or ["."])[0] in _AFTER_A_NOUN:
            found[at] = "anytype"
    return [spellings.get(word, word) for word in found]


def unpunctuated(words: Sequence[str]) -> list[str]:
    return [word for word in words if word not in PUNCTUATION]


def clauses(words: Sequence[str]) -> list[list[str]]:
    return [list(run) for is_mark, run in groupby(words, PUNCTUATION.__contains__) if not is_mark]


def language_of(words: Sequence[str]) -> Language:
    """Tell Czech from English. An English verb counts for less, since Czech borrows English nouns and tool names."""
    czech = sum(1.5 * (word in CZECH.verbs or word in NEGATED) + (word in CZECH.common) for word in words[:60])
    english = sum(0.4 * (word in ENGLISH.verbs) + (word in ENGLISH.common) for word in words[:60])
    for_czech, for_english = (sum(cues.within(words[:60]) for cues in each.typical) for each in (CZECH, ENGLISH))
    return CZECH if czech + for_czech > english + for_english else ENGLISH


def core(words: Sequence[str], language: Language) -> list[str]:
    """Strip a clause of the words that only frame it, such as "please" and "from now on"."""
    words = language.here.without(language.everywhere.without(language.standing.without(words)))
    frames = (language.fillers, language.insisting, language.reminders, language.requests)
    while (length := max(cues.at(words) for cues in frames)) and language.dont.at(words) <= length:
        words = words[length:]
    return words


def order(words: Sequence[str], language: Language) -> list[str]:
    """Return a clause's core, without an objection or a "you should" before it. "Stop using npm" is no objection."""
    whole = core(words, language)
    rest = core(language.objections.after(whole), language)
    forbids = language.stop.at(whole) or (whole[:1] == ["no"] and not language.verbs & {*rest[:1]} and len(rest) < 3)
    return language.addressed.after(whole if rest and forbids else rest)


def subjects(text: str) -> frozenset[str]:
    """Find the topics of software work that a text touches, so that a prompt can meet a rule with no shared word."""
    topics = _topics()
    words = split_words(text[:_MOST_CHARACTERS])
    found: set[str] = set()
    in_phrase = False
    for at, word in enumerate(words):
        if word in software.LIBRARIES and at and words[at - 1] in _FETCHING:
            found.add("packages")
        if in_phrase:
            in_phrase = False
        elif (topic := _PHRASES.get(" ".join(words[at : at + 2]))) is not None:
            found.add(topic)
            in_phrase = True
        elif not word.isascii():
            found.update(*(topics[known] for known in topics if not known.isascii() and known in word))
        elif word in software.EVERYDAY:
            if _is_named(words, at):
                found |= topics[word]
        elif word in topics:
            found |= topics[word]
        else:
            found.update(*(topics.get(word[:length] + "*", ()) for length in range(4, min(len(word), 14) + 1)))
    return frozenset(found - {""})


@cache
def _spellings() -> dict[str, str]:
    joined = {name: name.replace(" ", "") for name in software.JOINED.split(", ")}
    return joined | {other: name for name, others in table(software.SPELLINGS) for other in others.split(", ")}


@cache
def _glosses() -> tuple[re.Pattern[str], dict[str, str]]:
    glosses = {cue: f" {gloss} " for gloss, cues in table(GLOSSES) for cue in cues.split()}
    glosses |= {word: word for word in WHOLE}
    glosses |= {other: f" {name} " for other, name in _spellings().items() if not other.isascii()}
    return re.compile("|".join(sorted(glosses, key=len, reverse=True))), glosses


@cache
def _topics() -> dict[str, set[str]]:
    by_word: dict[str, set[str]] = {}
    for topic, words in (*table(software.TOPICS), *table(software.RIVALS)):
        for word in words.split():
            by_word.setdefault(word, set()).add(topic)
    return by_word


def _is_named(words: list[str], at: int) -> bool:
    """Whether an everyday word such as "yarn" or "black" is the tool here."""
    before = words[at - 1] if at else ""
    rivals = rival_groups()
    near = (other for other in words[max(at - 4, 0) : at + 5] if other != words[at])
    return (
        before in _CHOOSING
        or not before.isascii()
        or words[at + 1 : at + 2] in (["add"], ["run"], ["install"])
        or any(rivals[words[at]] & rivals.get(other, frozenset()) for other in near)
    )
