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


def markdown(name: str, caption: str = "") -> str:
    escaped = re.sub(r"[\[\]\\`]", r"\\\g<0>", " ".join(caption.split()))
    target = re.sub(r"[^\w.-]", lambda odd: quote(odd[0], safe=""), name)
    return f"![{escaped}]({target})"


def meant(link: str, names: Collection[str]) -> str | None:
    """The one of the names that a link in a text means."""
    if link in names:
        return link
    known, link = {normalize("NFC", name): name for name in names}, normalize("NFC", link)
    return known.get(name_with_folders(link)) or known.get(link.rpartition("/")[2])


def of(text: str, names: Collection[str]) -> Iterator[tuple[str, re.Match[str]]]:
    """Yield each embed of one of these files, after that file's name."""
    for embed in EMBED.finditer(text):
        if name := meant(_target(embed), names):
            yield name, embed


def captions(text: str, names: Collection[str]) -> dict[str, str]:
    return {name: _caption(embed) for name, embed in of(text, names) if embed["alt"]}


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


def in_words(text: str) -> str:
    """Turn each embed into words, such as `[Photo: the lake]`, for a list that shows no pictures."""

    def words(embed: re.Match[str]) -> str:
        kind = media_types.by_name(_target(embed)) or "image"
        noun = "Voice note" if _target(embed).startswith("Voice note") else NOUNS[kind.partition("/")[0]].capitalize()
        return f"[{noun}: {_caption(embed)}]" if embed["alt"] else f"[{noun}]"

    return EMBED.sub(words, text)


def _target(embed: re.Match[str]) -> str:
    return embed["wiki"].strip() if embed["wiki"] else unquote(embed["path"])


def _caption(embed: re.Match[str]) -> str:
    return re.sub(r"\\([!-/:-@\[-`{-~])", r"\1", embed["alt"])
