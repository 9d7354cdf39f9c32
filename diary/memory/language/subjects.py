"""The topics of everyday software work that a text touches, so that a prompt can meet a rule without a shared word."""

from functools import cache

from diary.memory.language import software, vocabulary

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


@cache
def _topics() -> dict[str, set[str]]:
    by_word: dict[str, set[str]] = {}
    for topic, words in (*vocabulary.table(software.TOPICS), *vocabulary.table(software.RIVALS)):
        for word in words.split():
            by_word.setdefault(word, set()).add(topic)
    return by_word


def subjects(text: str) -> frozenset[str]:
    topics = _topics()
    words = vocabulary.words(text[:_MOST_CHARACTERS])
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


def _is_named(words: list[str], at: int) -> bool:
    """Whether an everyday word such as "yarn" or "black" is the tool here."""
    before = words[at - 1] if at else ""
    rivals = vocabulary.rivals()
    near = (other for other in words[max(at - 4, 0) : at + 5] if other != words[at])
    return (
        before in _CHOOSING
        or not before.isascii()
        or words[at + 1 : at + 2] in (["add"], ["run"], ["install"])
        or any(rivals[words[at]] & rivals.get(other, frozenset()) for other in near)
    )
