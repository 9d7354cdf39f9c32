"""The formats of health apps and trackers, in the order in which they are tried."""

from integrations.formats.health import apple, clue, drip, fitbit, flo, garmin, health_connect, migraine_buddy, oura
from integrations.formats.records import Format

FORMATS: list[Format] = [
    fitbit.FORMAT,
    apple.FORMAT,
    garmin.FORMAT,
    health_connect.FORMAT,
    oura.FORMAT,
    drip.FORMAT,
    clue.FORMAT,
    flo.FORMAT,
    migraine_buddy.FORMAT,
]
