"""The formats of diaries, in the order in which they are tried."""

from integrations.formats.diaries import day_one, daylio, headings, jrnl, logseq, obsidian
from integrations.formats.records import Format

# A note may have any kind of file attached, so these are tried before the formats of other apps.
NOTES: list[Format] = [logseq.FORMAT, headings.MARKDOWN, obsidian.FORMAT]
OTHERS: list[Format] = [day_one.FORMAT, daylio.FORMAT, headings.TEXT, jrnl.FORMAT]
FORMATS = NOTES + OTHERS
