"""The formats of health apps and trackers, in the order in which they are tried."""

from integrations.formats.records import Format

FORMATS: list[Format] = []
