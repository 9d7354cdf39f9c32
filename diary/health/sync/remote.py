"""The syncing machine's side: pushing health days to its server, and exchanging logs with it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar
from uuid import uuid4

import requests

from diary import addresses
from diary.access.caller import Caller
from diary.errors import ConfigError, RecallError
from diary.health import values
from diary.health.migraine import forecast
from diary.health.sync import exchange, status
from diary.health.sync.exchange import Parcel, WireDay, WireStatus
from diary.home import Home
from diary.kinds.lines import Wire
from diary.store import database
from diary.words import counted, one_line
from integrations import retrying

# Well under the server's limit on a body.
PARCEL_BYTES = 500_000

Item = TypeVar("Item", bound=Wire)


@dataclass(frozen=True)
class Pushed:
    days: int
    logs_sent: int
    logs_received: int

    def __str__(self) -> str:
        sent = f"{counted(self.days, 'day')} and {counted(self.logs_sent, 'log')} sent"
        return f"{sent}, {counted(self.logs_received, 'log')} received"


def push(home: Home, caller: Caller, *, everything: bool = False) -> Pushed:
    """Send changed days and exchange logs. What fails to arrive is sent again the next time."""
    caller.require_privilege("push health data")
    address, key = home.config.sync_server_url, home.config.sync_key
    if not address or not key:
        raise ConfigError(
            "Set syncServerUrl and syncKey in config.json. "
            "On the server, `recall key create NAME --level sync` makes the key."
        )
    if not (key.isascii() and key.isprintable()):
        raise ConfigError("syncKey is not an API key. Copy it again: it starts with recall_.")
    try:
        addresses.require_tls(address, "syncServerUrl")
        with retrying.session() as session:
            session.headers.update({"Authorization": f"Bearer {key}", "Content-Type": "application/json"})
            pushed = _exchange(home, caller, session, address.rstrip("/") + exchange.PATH, everything)
    except RecallError as error:
        status.record(home, caller, status.SERVER, str(error).rstrip("."))
        raise
    status.record(home, caller, status.SERVER, None)
    return pushed


def _exchange(home: Home, caller: Caller, session: requests.Session, url: str, everything: bool) -> Pushed:
    sender, mark = _sender(home), f"health_sent:{url}"
    reply = _send(session, url, None, f"{sender}:0")
    theirs = exchange.unpack(reply.content).logs
    with home.db.read() as conn:
        latest, sent = values.sequence(conn), int(database.get(conn, mark) or values.BEFORE_ALL)
        # Either side may have been restored from a backup since.
        with suppress(KeyError, ValueError):
            sent = min(sent, int(reply.headers[exchange.RECEIVED_HEADER]))
        days = values.changed_since(conn, values.BEFORE_ALL if everything or sent > latest else sent)
        syncs = [WireStatus(**vars(sync)) for sync in status.load(conn) if sync.service != status.SERVER]
    if received := exchange.merge(home, caller, theirs):
        forecast.keep_current(home, caller)
    removed_there = {log.uid: bool(log.removed_at) for log in theirs}
    news = [log for log in exchange.shared_logs(home, caller) if removed_there.get(log.uid) != bool(log.removed_at)]
    for some_logs in _batches(news):
        _send(session, url, Parcel(logs=some_logs))
    for some_days in _batches([WireDay(**vars(day)) for day in days]):
        _send(session, url, Parcel(days=some_days))
    # Last, so that the server says "synced" only of data that it has.
    _send(session, url, Parcel(syncs=syncs), f"{sender}:{latest}")
    with home.db.write() as conn:
        database.put(conn, mark, str(latest))
    return Pushed(len({day.day for day in days}), len(news), received)


def _sender(home: Home) -> str:
    """Return the random name by which servers know this database."""
    with home.db.write() as conn:
        name = database.get(conn, "health_sender") or uuid4().hex
        database.put(conn, "health_sender", name)
    return name


def _batches(items: Sequence[Item]) -> Iterator[list[Item]]:
    batch, size = list[Item](), 0
    for item in items:
        batch.append(item)
        size += len(item.model_dump_json().encode())
        if size > PARCEL_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _send(session: requests.Session, url: str, parcel: Parcel | None, position: str = "") -> requests.Response:
    body = parcel.model_dump_json().encode() if parcel else None
    headers = {exchange.POSITION_HEADER: position} if position else {}
    try:
        response = session.request(
            "POST" if parcel else "GET",
            url,
            data=body,
            headers=headers,
            timeout=retrying.TIMEOUT,
            allow_redirects=False,
        )
    except requests.RequestException as error:
        raise RecallError(f"Cannot reach the server ({type(error).__name__}). Check syncServerUrl.") from None
    reply = retrying.json_object(response)
    if response.status_code in (401, 403):
        raise RecallError("The server refuses syncKey. Make one there with `recall key create NAME --level sync`.")
    if response.status_code != 200 or reply is None:
        cause = one_line(
            str((reply or {}).get("error_description") or "Check that syncServerUrl is Recall's address."), 300
        )
        raise RecallError(f"The server answered {response.status_code}. {cause}")
    return response
