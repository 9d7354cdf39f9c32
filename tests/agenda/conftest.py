import json

import pytest

from tests.standins.open_meteo import Webhook
from tests.support import configure


@pytest.fixture
def day(diary):
    """Calls `diary_day` with an action."""
    return lambda action, **arguments: diary.call("diary_day", action=action, **arguments)


@pytest.fixture
def phone(folder):
    """The stand-in behind `notifyUrls`. `phone.heard()` lists the messages that it got."""
    with Webhook().running() as standin:
        standin.address = standin.url.replace("http", "json")
        standin.heard = lambda path="/phone": [json.loads(each.body)["message"] for each in standin.asked(path)]
        configure(folder, notifyUrls=[f"{standin.address}/phone"])
        yield standin
