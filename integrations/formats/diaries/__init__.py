"""The formats of diaries, in the order in which they are tried."""

from integrations.formats.diaries import (
    apple_journal,
    day_one,
    daylio,
    diarium,
    headings,
    journey,
    jrnl,
    logseq,
    mini_diary,
    obsidian,
    word,
)
from integrations.formats.records import Format

# A note may have any kind of file attached, so these are tried before the formats of other apps.
NOTES: list[Format] = [logseq.FORMAT, headings.MARKDOWN, obsidian.FORMAT]
OTHERS: list[Format] = [
    day_one.FORMAT,
    daylio.FORMAT,
    journey.FORMAT,
    apple_journal.FORMAT,
    diarium.FORMAT,
    mini_diary.FORMAT,
    headings.TEXT,
    jrnl.FORMAT,
    word.FORMAT,
]
FORMATS = NOTES + OTHERS
