"""What the sweeps send. A new tool, route, hook or argument that needs more than is here fails with a word on what.

Names are `tool action`, `METHOD /path` and `hook name`, and the keys here are patterns over them.
"""

from fnmatch import fnmatchcase

from diary.access.caller import OWNER as THE_OWNER
from diary.agents.session_hooks import AGENTS
from diary.memory import tasks
from tests.canary import planting
from tests.canary.world import LAST_YEAR, TODAY
from tests.grocery.shopping import KEY, code
from tests.standins import rohlik
from tests.standins.rohlik_stock import DAIRY, NINE, WINE
from tests.support import Clock, sha256
from tests.support.http import PASSPHRASE
from tests.support.memory import SHOP

FILE = "tests/canary/values.py"

# Near misses, which a mended spelling would turn into marks. A reply may repeat them.
ECHOED = {"canaryownercontnt", "canaryownermetri", "canaryownerrle", "canaryownersubjct"}
_PLAIN = [*planting.SECRETS.values(), PASSPHRASE]
SECRETS = [*_PLAIN, *map(sha256, _PLAIN), KEY, rohlik.PASSWORD]
# Arguments that name a row. Each value is tried with every other argument, and the first is the owner's alone.
IDS = {"id", "item", "to", "over", "task"}


def every(table, where="1"):
    return lambda scene: scene.select(f"SELECT id FROM {table} WHERE {where} ORDER BY id")


def each_audience(table, where="1"):
    return lambda scene: scene.select(
        f"SELECT min(id) FROM {table} WHERE {where} GROUP BY scope, restricted ORDER BY 1"
    )


def _items(scene):
    joined = "transcript_items item JOIN transcript_messages said ON said.id = message_id"
    return scene.select(f"SELECT min(item.id) FROM {joined} GROUP BY restricted ORDER BY restricted DESC")


def _turns(scene):
    return scene.select("SELECT id FROM transcript_messages WHERE speaker = 'person' ORDER BY restricted DESC, id")


def _tasks(scene):
    return [task.id for task in sorted(tasks.pending(scene.home, THE_OWNER, "*", "*"), key=lambda t: t.originals[0].id)]


def both(*choices):
    return lambda scene: list(dict.fromkeys(id for choice in choices for id in choice(scene)))


AN_ENTRY, A_MEMORY = each_audience("entries"), each_audience("memories")
TRASHED, FORGOTTEN = (each_audience(table, "trashed_at IS NOT NULL") for table in ("entries", "memories"))
CANDIDATES = each_audience("memories", "status = 'candidate'")
HANDED = each_audience("memories", "text = 'handed walnut'")
ANSWERS = each_audience("memories", "source = 'task'")
# With those that were handed over, and those that were taken back.
ENTRIES = both(
    AN_ENTRY,
    TRASHED,
    *(each_audience("entries", where) for where in ("tags = ''", "tags = 'tidied'", "reopen")),
    every("entries", "content LIKE '%after%' OR content LIKE 'Pictures.%'"),
)
MEMORIES = both(
    A_MEMORY,
    FORGOTTEN,
    HANDED,
    *(each_audience("memories", where) for where in ("text = 'tidied walnut'", "reopen")),
    every("memories", "text LIKE 'canaryownerlater%'"),
)
SERIES = each_audience("agenda_items", "repeat IS NOT NULL")
REMINDERS = both(SERIES, *(each_audience("agenda_items", where) for where in ("by_guest", "trashed_at", "reopen")))
PERIODS = [LAST_YEAR[:7], LAST_YEAR[:4]]
_IMPORT_CHOICES = ("day_first", "decimal_comma", "intimate")
QUESTIONS = ["walnut", "canaryownercontnt", "last year", "nut tree", "migraine risk", "groceries"]

# For each argument, the last pattern that fits decides. A value that is a dict gives several arguments together.
VALUES = {
    "*": {
        "scope": ["*", "orchard", "meadow"],
        "restricted": [True],
        "content": ["taken walnut"],
        "tags": ["walnut"],
        "query": ["walnut"],
        "limit": [200],
        "offset": [1],
        "since": [LAST_YEAR],
        "until": ["2026-03-13"],
        "date": [LAST_YEAR],
        "revision": [1],
        "workspace": ["*", SHOP],
        "session": ["s"],
        "type": ["rule"],
        "importance": [2],
        "evidence": ["probe"],
    },
    "diary *": {"id": AN_ENTRY, "conversationId": ["probe"], "pin": [False], "foundational": [True]},
    "diary write": {"scope": ["orchard", "meadow"]},
    "diary update": {"scope": ["meadow"], "restricted": [True, False], "revision": [{"revision": 2, "content": "new"}]},
    "diary append": {"date": [{"date": day, "id": None} for day in (TODAY, LAST_YEAR)]},
    "diary replace": {"find": ["walnut"], "date": [{"date": day, "id": None} for day in (TODAY, LAST_YEAR)]},
    "diary retag": {"find": ["walnut", "tidied"], "content": ["hazel"]},
    "diary unpin": {"id": each_audience("entries", "pinned_tier IS NOT NULL")},
    "diary get": {"id": ENTRIES, "photos": [True], "offset": [{"id": 1, "offset": 1}]},
    "diary history": {"id": ENTRIES, "offset": [{"id": 1, "offset": 1}]},
    "diary restore": {"id": both(TRASHED, AN_ENTRY)},
    "diary_search *": {
        "query": [*QUESTIONS, "canaryownercontent", '"canaryownerplan walnut"'],
        "trashed": [True, {"trashed": True, "scope": "*"}],
        "also": ["canaryownercontent\nwalnut"],
        "order": ["newest", "oldest"],
    },
    # A count says what it counted, so its words must be ones that may be echoed.
    "diary_search count": {"query": [*QUESTIONS, "#walnut", '"walnut"'], "also": ["canaryownercontnt\nwalnut"]},
    "diary_day *": {"date": [LAST_YEAR, "tomorrow"], "append": [True], "clear": [{"clear": True, "content": None}]},
    "diary_day [ps]*": {"restricted": [True, *({"restricted": flag, "content": None} for flag in (True, False))]},
    "diary_day [vsh]*": {"date": [LAST_YEAR, "tomorrow", *PERIODS]},
    "diary_day remind": {
        "repeat": ["weekly"],
        "scope": ["orchard", "meadow"],
        "id": lambda scene: [{"id": id, "content": None, "date": "tomorrow"} for id in REMINDERS(scene)],
    },
    "diary_day [dc]*": {"id": REMINDERS, "clear": [{"clear": True, "date": TODAY}]},
    "diary_day on_this_day": {"date": ["2027-03-05"]},
    "diary_facts *": {
        "subject": ["Walnut", "me", "Hazel"],
        "scope": ["orchard", "meadow"],
        "fact": ["home"],
        "value": ["taken walnut"],
        "aliases": ["nut", "kernel"],
        "add": [True],
        "entry": [1],
    },
    "diary_facts [gl]*": {"scope": ["orchard", "*"]},
    "diary_facts get": {"subject": ["Walnut", "me", "Hazel", "canaryownersubjct"]},
    "diary_facts set": {"restricted": [True, *({"restricted": flag, "value": None} for flag in (True, False))]},
    "diary_facts [er]*": {
        "value": [{"fact": "hobby", "value": "walnut"}],
        "date": [{"fact": "home", "date": TODAY}],
    },
    "diary_facts restore": {"subject": ["Hazel"]},
    "diary_facts merge": {"value": ["Hazel"]},
    "diary_show *": {
        "date": [LAST_YEAR, PERIODS[0]],
        "metric": ["mood", "canaryownermetri"],
        "days": [365],
        "photo": every("attachments"),
    },
    "diary_time *": {"timezone": ["Asia/Tokyo"]},
    "health *": {
        "query": ["walnut", "today", "this week", "bad sleep", "too many painkillers", "what dose am I on"],
        "by": ["month"],
        "add": [True],
        "drugClass": ["nsaid"],
        "counts": ["later"],
        "date": ["yesterday"],
        "until": [TODAY],
        "severity": [5],
        "medication": ["probe"],
        "notes": ["probe"],
        "metric": ["mood", "unknown", "migraine"],
        "value": [1],
        "id": [1, 99],
    },
    "health query": {"date": [{"date": "today", "query": None}]},
    "health log": {"until": [{"metric": "unknown", "value": None, "date": "yesterday", "until": TODAY}]},
    "health log_migraine": {"id": [{"id": 1, "notes": "probe"}, {"id": 99, "notes": "probe"}]},
    "health regimen": {
        name: [{"medication": "probe", "date": "yesterday", name: value}]
        for name, value in (("date", "yesterday"), ("until", TODAY), ("notes", "probe"))
    },
    "health remove": {"medication": [{"id": 1, "medication": "naproxen"}]},
    "health insights": {"metric": ["canaryownermetri", "mood"]},
    "*memory*": {"id": A_MEMORY, "item": _items, "status": ["all", "forgotten"], "budget": [6000]},
    "*memory*queue*": {"status": ["unreviewed"]},
    "memory *": {
        "scope": ["orchard", "meadow"],
        "workspace": [SHOP],
        "reasons": ["probe"],
        "alternatives": ["probe"],
        "outcome": ["followed"],
        "to": HANDED,
        "relation": ["supersedes"],
        "task": _tasks,
    },
    "memory batch": {"content": ['{"content": "taken walnut"}']},
    "memory import": {"content": ['{"content": "taken walnut"}']},
    "memory extract": {"content": ["Never use walnut oil."]},
    "memory update": {"scope": ["meadow"], "restricted": [True, False]},
    "memory restore": {"id": both(FORGOTTEN, A_MEMORY)},
    "*memory*confirm": {"id": CANDIDATES},
    "*memory*undo": {"id": ANSWERS},
    "memory_search *": {"query": ["walnut", "canaryownerrle"], "tags": ["canaryownertopic"]},
    "memory_search search": {"workspace": [{"workspace": "*", "status": "all", "limit": 200, "query": "walnut"}]},
    "memory_search get": {"id": MEMORIES},
    "memory_search graph": {
        "id": both(A_MEMORY, each_audience("memories", "text LIKE 'pnpm%'")),
        "query": ["pnpm", "shared.py"],
    },
    "*memory*past*": {"id": _turns},
    "rohlik_*": {
        "query": ["canary"],
        "limit": [5],
        "favouriteOnly": [True],
        "categoryId": [DAIRY],
        "productId": [WINE],
        "quantity": [2],
        "fullPrice": [True],
        "orderFieldId": lambda scene: [str(scene.shop.products[WINE].line(1, 1, "CZK")["orderFieldId"])],
        "orderId": [1100000060],
        "slotId": [NINE],
        "slotType": ["ON_TIME"],
        "cartTotal": [800],
        "aroundHour": [9],
        "shoppingListId": ["41"],
        "isSuborder": [True],
        "confirmationCode": [code(Clock(), 1)],
        "storedPaymentMethodId": [rohlik.CARD["id"]],
        "brand": ["visa"],
        "holderName": ["canaryownercard"],
    },
    "POST /api/v1/memory/*": {
        "scope": ["orchard", "*"],
        "workspace": [SHOP],
        "review": [True],
        "memories": [{"memories": ["taken walnut"], "content": None}],
        "scan": [True],
        "source": ["startup"],
        "prompt": ["walnut"],
        "summary": ["done"],
        "said_at": [{"said_at": 1, "prompt": "Never use walnut oil."}],
        "correction": [{"said_at": 1, "prompt": "Never use walnut oil.", "correction": {"tags": "walnut"}}],
    },
    "* /api/v1/health/sync": {
        "days": [[{"day": TODAY, "source": "probe", "values": {"steps": 1}}]],
        "logs": [[{"uid": "probe", "kind": "period", "day": LAST_YEAR, "saved_at": "2026-03-05T09:00Z"}]],
        "syncs": [[{"service": "Weather", "tried_at": "2026-03-05T09:00Z"}]],
    },
    "POST /api/v1/health/push": {
        "data": [{"metrics": [{"name": "step_count", "data": [{"date": TODAY, "qty": 99}]}]}],
    },
    "POST /app/import/*": {"id": every("imports"), "preview": ["stale"], "columns": ["walnut=text"]},
    "POST /app/import/preview": {"encoding": ["cp1250"], **{name: ["yes"] for name in _IMPORT_CHOICES}},
    "POST /app/health/sources/retire": {"source": ["Fitbit"]},
    "* /.well-known/*": {"path": ["", "/mcp"]},
    "* /second/*": {"path": ["mcp"]},
    "* /app*": {
        "day": [TODAY],
        "q": ["walnut", "canaryownercontnt", {"q": "walnut", "scope": "*"}],
        "also": ["canaryownercontnt", {"q": "nut tree", "also": "walnut"}],
        "order": [{"q": "walnut", "order": order} for order in ("newest", "oldest")],
        "topic": ["walnut"],
        "month": ["2025-03"],
        "from": ["2026-03-06.0.0", {"month": "2025-03", "from": "2025-03-01.0.0"}],
        "year": ["2025"],
        "by": ["mood", "sleep", "migraine"],
        "before": ["999"],
        "show": ["changes"],
        "rest": ["nothing"],
        "suffix": ["css", "js"],
        "next": ["/"],
        "back": [""],
    },
    "POST /app*": {
        **{name: [""] for name in ("draft", "version", "when", "shown")},
        "readers": ["private", "open:meadow"],
        "kind": ["plan"],
        "add": ["", "yes"],
        "mood": [1],
        "severity": [5],
        "medication": ["probe"],
        "scope": ["meadow"],
        "level": ["coding"],
        "to": ["on", "off"],
        "over": HANDED,
    },
    "* /app/agenda/*": {
        "id": REMINDERS,
        "on": [TODAY],
        "time": ["", "09:00"],
        "repeat": ["weekly"],
        "undo": ["", "yes"],
    },
    "POST /app/note/*": {"id": each_audience("day_notes", "replaced_at IS NOT NULL"), "to": ["", "off"]},
    "POST /app/zone": {"zone": ["Asia/Tokyo"]},
    "GET /app/day/*/notes": {"kind": ["plan", {"day": "2025-03-01", "kind": "month summary"}]},
    "POST /app/day/*/note": {"kind": ["plan", "month summary"]},
    # The groceries come the next day.
    "GET /app/day/{day}": {"day": [TODAY, "2026-03-06"]},
    "POST /app/day/*/period": {"day": [LAST_YEAR]},
    "* /app/enter": {"token": [{"token": "guess", "ask": "1"}, "guess"], "ask": ["1"]},
    "* /app/static/icon-*": {"icon": ["192"]},
    "* /app/outbox": {"receipt": ["", "probe"]},
    "* /app/proof": {"challenge": ["probe"]},
    "* /app/entry/*": {"id": AN_ENTRY},
    "GET /app/entry/{id}/history": {"id": ENTRIES, "offset": [{"id": 1, "offset": 1}]},
    "POST /app/entry/*/move": {"when": [LAST_YEAR]},
    "POST /app/entry/*/restore": {"id": TRASHED},
    "* /app/attachment/*": {"id": every("attachments"), "size": [400], "caption": ["taken walnut"]},
    "POST /app/attachment/*/restore": {"id": every("attachments", "removed_at IS NOT NULL")},
    "* /app/log/*": {"id": [1]},
    "POST /app/log/*/e*": {"id": every("health_logs", "kind = 'migraine'"), "last": [TODAY]},
    "POST /app/log/*/remove-dose": {"medication": ["naproxen"]},
    "POST /app/day/*/migraine": {"attack": ["", 1]},
    "POST /app/day/*/dose": {"medication": ["ibuprofen"], "time": ["", "08:00"]},
    "POST /app/day/*/metric": {"metric": ["mood"], "name": ["", "probe"], "value": [1]},
    "POST /app/health/migraine/*": {"class": ["nsaid"], "first": [LAST_YEAR], "last": [TODAY]},
    "POST /app/health/migraine/preventive/end": {"medication": ["canaryownerpreventive"], "last": ["yesterday"]},
    "* /app/health*": {"days": ["365"], "until": [TODAY], "months": ["3"], "metric": ["mood"], "about": ["mood"]},
    "GET /app/health/report": {"since": ["2026-01-01"]},
    "POST /app/health/cycle/count": {"day": ["2026-02-07"], "counts": ["later"]},
    "* /app/access/*": {"id": [1], "client": ["key 1"], "item": ["entry:1"]},
    "* /app/access/browser/*": {"id": [2]},
    "GET /app/memory/topic": {"topic": ["pnpm", "shared.py", "nightly job", {"topic": "pnpm", "scope": "orchard"}]},
    "GET /app/memory*": {"workspace": [SHOP], "about": ["shared.py"], "only": ["past", "hooks"]},
    "GET /app/memory/{id}": {"id": MEMORIES},
    "* /app/memory/sessions/*": {"id": every("agent_sessions")},
    "POST /app/memory/review/*": {"id": _items},
    "POST /app/memory/*/restore": {"id": FORGOTTEN},
    "POST /app/memory/*/restrict": {"to": ["off", "on"]},
    "* /app/people*": {
        "id": both(each_audience("facts", "subject = 'Walnut'"), each_audience("facts", "subject LIKE '%subject'")),
        "name": ["Walnut", "Almond"],
        "aliases": ["", "kernel"],
        "fact": ["hobby"],
        "value": ["walnut"],
        "date": ["", TODAY],
        "into": ["Hazel"],
    },
    "POST /app/people/*/set": {"value": ["taken walnut"]},
    "POST /app/people/*/restore": {"id": each_audience("facts", "trashed_at IS NOT NULL")},
    "POST /app/people/*/restrict": {"fact": ["home"], "to": ["off", "on"]},
    "POST /app/book/pdf": {"since": ["", TODAY], "until": [""]},
    "hook *": {"agent": AGENTS, "server": ["recall"]},
}

# Arguments that an opening needs to do anything, though its signature or path does not say so.
ALWAYS = {
    "diary append": ["id"],
    "diary replace": ["id", "content"],
    "diary_day remind": ["content"],
    "diary_day plan": ["content"],
    "diary_day summarize": ["content"],
    "diary_facts set": ["fact", "value"],
    "diary_facts merge": ["value"],
    "health log": ["value"],
    "health query": ["query"],
    "rohlik_cart update": ["productId"],
    "POST /api/v1/memory/save": ["content"],
    "POST /api/v1/memory/session/start": ["workspace"],
    "POST /api/v1/memory/session/prompt": ["workspace"],
    "POST /api/v1/memory/session/end": ["workspace", "session"],
}

# What answers a caller who has no level, and why it may.
PUBLIC = {
    "diary_time now": "It tells the time.",
    "* /health": "A monitor asks it whether the server is up.",
    "* /.well-known/*": "A client learns from it how to log in.",
    "* /oauth/*": "It is how a client logs in.",
    "* /register": "It is how a client logs in.",
    "* /authorize": "It is how a client logs in.",
    "* /token": "It is how a client logs in.",
    "* /revoke": "It is how a client logs out.",
    "* /app/sign-in": "It is how a browser signs in.",
    "* /app/enter": "It is how a browser signs in.",
    "* /app/proof": "It proves the server to `recall web`.",
    "* /app/static/*": "They are the same for every diary.",
    "* /app/manifest.webmanifest": "It is the same for every diary.",
    "* /app/worker.js": "It is the same for every diary.",
    "* /app/offline": "It is the same for every diary.",
    "hook pre-tool": "It passes on the caller's own secret, and opens no diary.",
}

# What else has no mark to show the owner and nothing to change, and why. Lesser callers still try it.
QUIET = {
    "HEAD *": "It has no body. Its GET has.",
    "memory upkeep": "It removes only what is past its time, and reports counts.",
    "GET /app": "It leads to /app/.",
    "GET /app/{rest:path}": "It says that there is no such page.",
    "POST /app/view-as/stop": "It ends a view that the owner has not taken here.",
    "diary_search count": "It has only counts, which must be the same without what is hidden.",
    "GET /app/book": "It is a form, the same for every diary.",
    "diary_show risk": "It has only figures, and a lesser caller must be refused.",
    "POST /app/import": "It needs a file. A lesser caller must be refused.",
    "POST /app/import/[pcd]*": "It acts on an upload, and there is none. A lesser caller must be refused.",
    "GET /app/year": "It has only counts, which must be the same without what is hidden.",
    "GET /app/outbox": "It has only the caller's own tokens.",
    "POST /app/share": "It gives back what was sent, and stores nothing.",
    "GET /app/health/report.css": "It is the same for every diary.",
    "GET /app/memory/activity": "The log has no caller's words, and a lesser caller must be refused.",
    "rohlik_*": "The shop's stand-in has few marks. A lesser caller must not reach it at all.",
}

# What never goes above the coding level, even for the owner. A mark of that level proves its probes.
LOWERED = "memory_search compile", "* /api/v1/memory/compile", "GET /app/memory/sessions/{id}"


def of(scene, opening, argument):
    fitting = [
        given[argument] for pattern, given in VALUES.items() if fnmatchcase(opening, pattern) and argument in given
    ]
    found = fitting and (fitting[-1](scene) if callable(fitting[-1]) else fitting[-1])
    assert found, f"The canary has no value for `{argument}` of `{opening}`. Add some to VALUES in {FILE}."
    return list(found)


def is_public(opening):
    return any(fnmatchcase(opening, pattern) for pattern in PUBLIC)


def is_lowered(opening):
    return any(fnmatchcase(opening, pattern) for pattern in LOWERED)


def is_quiet(opening):
    return is_public(opening) or any(fnmatchcase(opening, pattern) for pattern in QUIET)
