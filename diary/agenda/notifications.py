"""Sends what is due to `notifyUrls`, once to each address, from whichever process gets there first."""

import json
import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta

from filelock import Timeout

from diary.access.caller import OWNER, Caller
from diary.access.gate import sha256
from diary.agenda import schedule, wording
from diary.agenda.item import Occurrence
from diary.errors import ConfigError, RecallError
from diary.home import Home
from diary.journal import listing
from diary.store import database

log = logging.getLogger(__name__)

SENT = "agenda_sent"
"""The setting that lists, by a digest of each address, the keys of what it has been sent."""

ALL_DAY_AT = time(8)
# How long after its time a reminder is still worth sending, and how long a day of a series or a birthday is.
LATE, LATE_IN_SERIES = timedelta(7), timedelta(hours=16)
MOST_LINES = 20
FIRST_PAUSE_SECONDS, POLL_SECONDS, RETRY_SECONDS = 2.0, 15.0, 60.0
NUDGE = "Nothing is written in your diary today. How was your day?"


@dataclass(frozen=True)
class Notice:
    key: str
    """Starts with its day, and holds none of its words."""
    text: str


def send_due(home: Home, caller: Caller) -> int:
    """Send each address one message with all that is due and new to it. Returns how many notices went out.

    An address that fails is an error, and gets its notices on the next call.
    """
    caller.require_privilege("send reminders")
    # A copy of a diary that has moved to a server would send everything a second time.
    if not home.config.notify_urls or home.config.remote:
        return 0
    try:
        held = home.db.lock("reminders").acquire(blocking=False)
    except Timeout:
        return 0
    delivered, failed = set[Notice](), []
    with held:
        due = list(_due(home, home.now()))
        for number, address in enumerate(home.config.notify_urls, 1):
            digest = sha256(address)[:8]
            sent = json.loads(database.get(home.db, SENT) or "{}").get(digest, ())
            if not (new := [notice for notice in due if notice.key not in sent]):
                continue
            # A database that takes no write must fail before the phone rings, or it would ring on every try.
            _record(home, digest, [])
            if _deliver(address, new):
                _record(home, digest, new)
                delivered.update(new)
            else:
                failed.append(str(number))
    if failed:
        # By number: an address holds its password.
        raise ConfigError(f"Reminders could not be sent to address {', '.join(failed)} of notifyUrls. Check it.")
    return len(delivered)


def hourly(home: Home, caller: Caller) -> str | None:
    """Send what is due as a step of the hourly job, and word the outcome if anything was."""
    return f"{sent:,} sent" if (sent := send_due(home, caller)) else None


def try_sending(home: Home) -> bool:
    """Send what is due, and return whether that went well. A failure is logged."""
    try:
        send_due(home, OWNER)
    except (RecallError, OSError) as error:
        log.warning("%s", error)
        return False
    return True


def _due(home: Home, now: datetime) -> Iterator[Notice]:
    today = now.date()
    for each in schedule.between(home, OWNER, today - LATE, today):
        if _is_due(each, now):
            yield Notice(f"{each.day} {each.clock} {each.uid}", wording.notice(each, today))
    evening = home.config.nudge_at and now.time() >= time.fromisoformat(home.config.nudge_at)
    if evening and not listing.count(home, OWNER, listing.Selection(None, today, today)):
        yield Notice(f"{today} nudge", NUDGE)


def _is_due(each: Occurrence, now: datetime) -> bool:
    if each.state == "done" or each.by_guest:
        return False
    # In UTC, a time that the clocks skip is an hour later, and one that they show twice is the first.
    due = datetime.combine(each.day, each.clock or ALL_DAY_AT, now.tzinfo).astimezone(UTC)
    if each.item and each.item.imported_at and due <= each.item.imported_at:
        return False
    return timedelta(0) <= now - due < (LATE if each.item and not each.item.repeat else LATE_IN_SERIES)


def _deliver(address: str, notices: Sequence[Notice]) -> bool:
    from apprise import Apprise, NotifyFormat

    lines = [notice.text for notice in notices[-MOST_LINES:]]
    if len(notices) > len(lines):
        lines.append(f"And {len(notices) - len(lines):,} earlier ones, in the agenda.")
    notifier, title = Apprise(), "Reminder" if len(notices) == 1 else f"{len(notices):,} reminders"
    return bool(notifier.add(address) and notifier.notify("\n".join(lines), title, body_format=NotifyFormat.TEXT))


def _record(home: Home, digest: str, notices: Sequence[Notice]) -> None:
    """Add these to what an address has been sent, and forget what can no longer be due."""
    oldest: date = home.now().date() - 2 * LATE
    with home.db.write() as conn:
        sent = json.loads(database.get(conn, SENT) or "{}")
        sent[digest] = [*sent.get(digest, ()), *(notice.key for notice in notices)]
        kept = {name: [key for key in keys if key >= str(oldest)] for name, keys in sent.items()}
        database.put(conn, SENT, json.dumps({name: keys for name, keys in kept.items() if keys}))
