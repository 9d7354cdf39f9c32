"""Arguments for any door, by name and type: mostly what a user would give, so that the call gets deep."""

import json
import re

from hypothesis import strategies as st

from tests.fuzz import samples
from tests.fuzz.inputs import (
    FRACTIONS,
    MOMENTS,
    STRINGS,
    VALUES,
    WHOLE_NUMBERS,
    Json,
    damaged,
    damaged_text,
    pick,
    sentences,
)
from tests.standins import rohlik_stock as stock

_DAYS = ["2026-03-04", "today", "yesterday", "2026-02-26", "1. 1. 2026", "2026-03-01 14:07"]
_PROSE = ["walnut cake", "sleep last week", "migraine in February", "milk", *samples.PROMPTS]
_PLAUSIBLE = {
    "date day when asof on": _DAYS,
    "since": ["2026-02-27", "2025-12-01"],
    "until": ["today", "2026-03-05"],
    "month": ["2026-03", "2025-12"],
    "year": [2026, 2025],
    "id ids logid item to revision entry memory over before": [1, 2, 3, 4, 5, 6],
    "offset": [0, 1],
    "budget": [500, 2000],
    "days months": [30, 12, 90],
    "tags": ["walk", "tea, cart"],
    "scope": ["", "orchard"],
    "workspace": ["github.com/acme/shop", "global"],
    "type": ["rule", "note", "gotcha"],
    "kind": ["plan", "summary"],
    "status": ["rejected", "all", "candidate"],
    "outcome result": ["followed", "overridden"],
    "relation": ["relates_to", "supersedes"],
    "metric": ["mood", "sleep", "coffee"],
    "medication taken drug": ["sumatriptan 50 mg", "topiramate 50 mg"],
    "drugclass class": ["triptan"],
    "timezone": ["Asia/Tokyo", "home"],
    "session conversationid name": ["one", "orchard"],
    "productid": [stock.MILK, stock.WINE, stock.SOLD_OUT],
    "categoryid": [stock.DAIRY],
    "slotid": [stock.NINE, stock.TEN, stock.FULL],
    "orderid": [1100000060],
    "shoppinglistid": [41],
    "readers": ["open", "restricted", "open:orchard"],
    "subject": ["Eva", "me", "sister"],
    "fact": ["home", "job"],
    "aliases": ["Evi, Evička"],
    "repeat": ["weekly", "monthly", "FREQ=MONTHLY;BYDAY=-1FR", "FREQ=DAILY;INTERVAL=3;COUNT=5"],
    "time": ["18:00", ""],
    "span": ["2026", "last month"],
    "level": ["coding"],
    "slottype": ["ON_TIME"],
}
PLAUSIBLE = {name: values for names, values in _PLAUSIBLE.items() for name in names.split()}
_BY_TYPE = {"string": _PROSE, "integer": [1, 3, 5], "number": [4, 812.5], "boolean": [True, False]}
_TEXT = st.one_of(sentences(samples.TIME_WORDS, 5), damaged_text(*samples.PROMPTS), damaged(Json(samples.MEMORIES)))


def _usual(name, kind, known):
    key = re.sub("[-_]", "", name.lower())
    values = known.get(key) or PLAUSIBLE.get(key) or _BY_TYPE[kind]
    return [str(value) for value in values] if kind == "string" else values


def _awkward(usual, kind):
    if kind != "string":
        return st.one_of(st.sampled_from(WHOLE_NUMBERS + FRACTIONS * (kind == "number")), VALUES)
    if re.match(r"\d{4}-|today", usual[0]):
        return st.one_of(st.sampled_from(MOMENTS), st.sampled_from(MOMENTS[:15]), damaged_text(*usual))
    if usual[0].isdigit():
        return st.one_of(st.sampled_from(WHOLE_NUMBERS).map(str), STRINGS)
    return st.one_of(damaged_text(*usual), _TEXT, STRINGS, VALUES)


@st.composite
def arguments(draw, types, needed=(), **known):
    """`types` has JSON's type for each name. Up to two values are awkward. `known` has values that fit only here."""
    optional = [name for name in types if name not in needed]
    names = [*needed, *(pick(draw, optional) for _ in range(draw(st.integers(0, 3)) if optional else 0))]
    odd = {pick(draw, names) for _ in range(pick(draw, (0, 1, 1, 1, 2)))} if names else ()
    usual = {name: _usual(name, types[name], known) for name in names}
    return {name: draw(_awkward(fit, types[name])) if name in odd else pick(draw, fit) for name, fit in usual.items()}


def as_text(value):
    return value if isinstance(value, str) else json.dumps(value)
