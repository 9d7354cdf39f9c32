"""The formats of health apps and trackers, in the order in which they are tried."""

from integrations.formats.health import apple, clue, drip, fitbit, migraine_buddy
from integrations.formats.records import Format

FORMATS: list[Format] = [fitbit.FORMAT, apple.FORMAT, drip.FORMAT, clue.FORMAT, migraine_buddy.FORMAT]
