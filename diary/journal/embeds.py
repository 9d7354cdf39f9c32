"""An entry's files in its text, as `![caption](name)`.

A caption is a part of the text, so it is searched, exported and kept in the history like any other words.
"""

import re
from collections.abc import Collection, Iterator
from unicodedata import normalize
from urllib.parse import quote, unquote

from diary.journal import media_types
from integrations.formats.records import name_with_folders

EMBED = re.compile(
    r"!\[\[(?P<wiki>[^\[\]|\n]+)(?:\|[^\[\]\n]*)?\]\]|!\[(?P<alt>(?:[^\[\]\\\n]|\\.){0,2000})\]\((?P<path>[^()\n]+)\)"
)
NOUNS = {"image": "photo", "audio": "voice note", "video": "video"}
# What an import from Day One labels its files with.
_NO_CAPTIONS = "", "Photo", "Video", "Audio", "PDF"


def markdown(name: str, caption: str = "") -> str:
    escaped = re.sub(r"[\[\]\\`]", r"\\\g<0>", " ".join(caption.split()))
    target = re.sub(r"[^\w.-]", lambda odd: quote(odd[0], safe=""), name)
    return f"![{escaped}]({target})"


def meant(link: str, names: Collection[str]) -> str | None:
    """The one of the names that a link in a text means."""
    return _looked_up(link, _by_nfc(names))


def of(text: str, names: Collection[str]) -> Iterator[tuple[str, re.Match[str]]]:
    """Yield each embed of one of these files, after that file's name."""
    known = _by_nfc(names)
    for embed in EMBED.finditer(text) if known else ():
        if name := _looked_up(_target(embed), known):
            yield name, embed


def captions(text: str, names: Collection[str]) -> dict[str, str]:
    return {name: caption for name, embed in of(text, names) if (caption := _caption(embed))}


def with_caption(text: str, name: str, caption: str, names: Collection[str]) -> str:
    """Set a file's caption where the text embeds it, or else at the end."""
    if not (found := [embed for each, embed in of(text, names) if each == name]):
        return f"{text}\n\n{markdown(name, caption)}".lstrip("\n") if caption.strip() else text
    for embed in reversed(found):
        text = text[: embed.start()] + markdown(name, caption) + text[embed.end() :]
    return text


def without(text: str, name: str, names: Collection[str]) -> str:
    """Take a file's embeds out of a text, with the blank line before one that stands alone."""
    for embed in reversed([embed for each, embed in of(text, names) if each == name]):
        before, after = text[: embed.start()], text[embed.end() :]
        alone = after[:1] in ("", "\n")
        text = (before.removesuffix("\n\n") if alone else before) + (after if before else after.lstrip("\n"))
    return text


def without_last(text: str, names: Collection[str]) -> str:
    """The text without the embeds that end it on lines of their own, so that a page can set those side by side."""
    end = len(text)
    for _, embed in reversed([*of(text, names)]):
        if text[embed.end() : end].strip() or text[embed.start() - 1 : embed.start()] not in ("", "\n"):
            break
        end = embed.start()
    return text[:end]


def in_words(text: str, *, named: bool = False) -> str:
    """Turn each embed into words, such as `[Photo: the lake]`, for a list that shows no pictures.

    With `named`, a file's name stands in for a missing caption.
    """

    def words(embed: re.Match[str]) -> str:
        kind = "audio" if _target(embed).startswith("Voice note") else media_types.by_name(_target(embed)) or ""
        noun = NOUNS.get(kind.partition("/")[0], "file").capitalize()
        about = _caption(embed) or (_target(embed) if named else "")
        return f"[{noun}: {about}]" if about else f"[{noun}]"

    return EMBED.sub(words, text)


def are_all(text: str) -> bool:
    """Whether the text has nothing but embeds."""
    return text.startswith("![") and not EMBED.sub("", text).strip()


def _by_nfc(names: Collection[str]) -> dict[str, str]:
    return {normalize("NFC", name): name for name in names}


def _looked_up(link: str, known: dict[str, str]) -> str | None:
    link = normalize("NFC", link)
    return known.get(name_with_folders(link)) or known.get(link.rpartition("/")[2])


def _target(embed: re.Match[str]) -> str:
    return embed["wiki"].strip() if embed["wiki"] else unquote(embed["path"])


def _caption(embed: re.Match[str]) -> str:
    if (embed["alt"] or "") in _NO_CAPTIONS:
        return ""
    return re.sub(r"\\([!-/:-@\[-`{-~])", r"\1", embed["alt"])
