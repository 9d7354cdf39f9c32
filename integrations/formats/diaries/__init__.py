"""The formats of diary apps, in the order in which they are tried."""

from integrations.formats.records import Format

FORMATS: list[Format] = []
