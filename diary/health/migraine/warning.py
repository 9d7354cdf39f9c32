"""The notification on the day before a day of high triggers."""

from dataclasses import replace

from apprise import Apprise, NotifyFormat

from diary.access.caller import Caller
from diary.errors import ConfigError
from diary.health import values
from diary.health.migraine import forecast
from diary.health.migraine.forecast import Outlook, note_text
from diary.home import Home
from diary.store import database

# The hourly job sees a new tomorrow at midnight, which is no time to wake somebody with migraines.
FROM_HOUR = 8


def send(home: Home, caller: Caller, outlook: Outlook) -> bool:
    """Warn of tomorrow if its triggers are high, and return whether a warning went out. A failed one is tried again."""
    caller.require_privilege("send the forecast")
    tomorrow, addresses = outlook.ahead[0], home.config.notify_urls
    if tomorrow.level != "HIGH" or home.now().hour < FROM_HOUR:
        return False
    with home.db.read() as conn:
        weather = values.between(conn, tomorrow.day, tomorrow.day).get(tomorrow.day, {})
    # It passes through another's service and shows on a locked screen, so the cycle stays out of it.
    text = note_text(replace(tomorrow, reasons=forecast.score(weather, None).reasons, cause=""))
    sent, failed = False, []
    with home.db.lock("warning"):
        # One by one, so that a broken address does not make the others ring every hour.
        for number, address in enumerate(addresses, 1):
            with home.db.read() as conn:
                if database.get(conn, f"health_warned:{number}") == str(tomorrow.day):
                    continue
            notifier, title = Apprise(), f"Migraine triggers tomorrow, {tomorrow.day:%A}"
            if notifier.add(address) and notifier.notify(text, title, body_format=NotifyFormat.TEXT):
                sent = True
                with home.db.write() as conn:
                    database.put(conn, f"health_warned:{number}", str(tomorrow.day))
            else:
                failed.append(str(number))
    if failed:
        # By number: an address holds its password.
        raise ConfigError(f"The warning could not be sent to address {', '.join(failed)} of notifyUrls. Check it.")
    return sent
