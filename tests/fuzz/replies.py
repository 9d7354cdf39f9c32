"""What outside services answer. Each stand-in works as usual, but for one reply whose body is damaged."""

import json
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from types import SimpleNamespace

from hypothesis import strategies as st

from diary.access.caller import OWNER
from diary.health.sync import fitbit, weather
from tests.fuzz import doors
from tests.fuzz.arguments import PLAUSIBLE
from tests.fuzz.feeding import Target
from tests.fuzz.inputs import damaged_value
from tests.health.support import PLACE, TODAY, sign_in
from tests.standins import google_health, rohlik
from tests.standins.open_meteo import OpenMeteo
from tests.standins.rohlik_stock import NINE, WINE
from tests.support import configure


@contextmanager
def _answering(standin, answer):
    """`answer(number, reply)` has the last word on each reply."""
    usual, replies = standin.answer, []

    def changed(request):
        replies.append(usual(request))
        return answer(len(replies) - 1, replies[-1])

    standin.answer = changed
    try:
        yield replies
    finally:
        del standin.answer


def _target(name, standin, act, examples, body_of=lambda reply: reply[1], holding=lambda reply, body: (reply[0], body)):
    """A first run shows what the replies look like."""
    with _answering(standin, lambda _, reply: reply) as replies:
        act()
    bodies = dict(enumerate(map(body_of, replies)))
    inputs = [
        st.tuples(st.just(number), damaged_value(json.loads(json.dumps(body))))
        for number, body in bodies.items()
        if isinstance(body, dict | list)
    ]

    def take(damage):
        with _answering(standin, lambda number, reply: holding(reply, damage[1]) if number == damage[0] else reply):
            return act()

    return Target(name, st.one_of(inputs), take, examples) if inputs else None


def health_services(bench):
    for module in ("urllib3.util.retry", "integrations.google_health.client", "integrations.open_meteo"):
        bench.patch.setattr(f"{module}.time", SimpleNamespace(sleep=lambda _: None))
    google = bench.enter_context(google_health.GoogleHealth().running())
    meteo = bench.enter_context(OpenMeteo(bench.clock).running())
    configure(bench.folder, googleHealthBaseUrl=google.url, weatherBaseUrl=meteo.url, location=PLACE)
    google.wear(TODAY, TODAY)
    home = bench.home

    def sync():
        return not fitbit.sync(home, OWNER, 1).problem

    yield _target("Google's sign-in", google, partial(sign_in, home, google), 2)
    sign_in(home, google)
    yield _target("Google's data", google, sync, 3)
    google.refuses_sleep_filters, google.granted = True, [google_health.SLEEP, google_health.ACTIVITY]
    yield replace(_target("Google's refusals", google, sync, 2), only_refuses=True)
    yield _target("Open-Meteo's weather", meteo, lambda: not weather.sync(home, OWNER, 1).problem, 2)
    yield _target("Open-Meteo's places", meteo, partial(weather.set_place, home, OWNER, "Brno"), 8)


def shop(bench):
    standin = bench.shop
    usual = PLAUSIBLE | {"query": ["milk"], "confirmationcode": ["current"]}
    usual |= {"storedpaymentmethodid": [rohlik.CARD["id"]], "productid": [WINE]}

    def body_of(reply):
        return reply.body if isinstance(reply, rohlik.Reply) else reply

    def holding(reply, body):
        return (
            rohlik.Reply(body, reply.status, reply.headers) if isinstance(reply, rohlik.Reply) else rohlik.Reply(body)
        )

    def go_shopping(tool, given):
        """With a full cart, and for a payment an order that awaits it."""
        if tool.name in ("rohlik_cart", "rohlik_checkout"):
            standin.lines.clear()
            bench.client.attempt("rohlik_cart", action="add", productId=WINE, quantity=2)
        if tool.name == "rohlik_checkout":
            bench.clock.advance(minutes=30)
            standin.upcoming.clear()
            bench.client.attempt("rohlik_delivery", action="reserve", slotId=NINE)
            bench.client.attempt("rohlik_checkout")
        if given["action"] == "pay":
            doors.call(bench, tool, {"action": "submit", "confirmationCode": "current"})
        return doors.call(bench, tool, given)

    for tool, chosen, types, _ in doors.actions():
        if tool.family == "rohlik":
            given = chosen | {name: usual[name.lower()][0] for name in types if name.lower() in usual}
            act = partial(go_shopping, tool, given)
            if target := _target(
                f"the shop's replies to {tool.name} {chosen['action']}", standin, act, 1, body_of, holding
            ):
                yield target
