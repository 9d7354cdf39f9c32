"""The formats of diary apps, in the order in which they are tried."""

from integrations.formats.diaries import day_one, daylio, jrnl, logseq, obsidian
from integrations.formats.records import Format

FORMATS: list[Format] = [day_one.FORMAT, daylio.FORMAT, logseq.FORMAT, obsidian.FORMAT, jrnl.FORMAT]
