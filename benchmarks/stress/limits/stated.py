"""Every stated limit, with its doors. The figures are written out again, so that a change to one shows."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import partial
from uuid import uuid4

from benchmarks.stress.limits import files
from benchmarks.stress.limits.doors import WORKSPACE, Doors
from benchmarks.stress.limits.forks import Reply, Stream
from benchmarks.stress.limits.probes import (
    DRUG,
    ENDLESS,
    SHORT_ENTRY,
    Probe,
    argument,
    card_form,
    command,
    dose_form,
    file,
    form,
    line,
    page,
    piped,
    route,
    tool,
)
from diary.server.app import build_app
from diary.web.routes import routes as web_routes
from tests.support.http import CALLBACK

MB, TERABYTE, LARGE_NUMBER = 10**6, 10**12, 2**61
PING = b'{"jsonrpc": "2.0", "id": 1, "method": "ping"'
PUSH = "/api/v1/health/push"
NO_METRICS = b'{"data": {"metrics": []}'
FORM = "application/x-www-form-urlencoded"


@dataclass(frozen=True)
class Limit:
    what: str
    most: int
    says: str
    """A pattern that every refusal must match."""
    probes: Sequence[Probe]
    far: int = 3 * MB
    at_limit: str = "accepted"
    """Or a pattern for the answer, where input of that size then fails for another reason. Empty: it is not tried."""
    heavy: bool = False
    """Taking that much needs seconds or memory, so only a full run tries it, and without the cap."""
    read_first: bool = False
    """Tens of megabytes or more may pass before the refusal, for which a quick run allows a slow machine longer."""
    slow_to_make: bool = False
    """Only a full run has it."""


def text(size: int) -> str:
    return ("plum pear " * (size // 10 + 1))[: size - 1] + "."


def word(size: int) -> str:
    return "w" * size


def new_word(size: int) -> str:
    """One that no card has yet."""
    return uuid4().hex.rjust(size, "w")


def wide(size: int) -> str:
    """Of so many bytes, and fewer characters."""
    return "ž" * 100 + text(size - 200)


def medication(size: int) -> str:
    """One that is read as a dose, since any other is refused whatever its size."""
    name, amount = DRUG.split(" ", 1)
    return name + amount.rjust(size - len(name))


def tags(count: int) -> str:
    return ",".join(f"t{number}" for number in range(count))


def words(count: int) -> str:
    return tags(count).replace(",", " ")


def days_after(count: int) -> str:
    return str(date(2020, 1, 1) + timedelta(count - 1))


def _every_tag_field(value, far: int) -> list[Probe]:
    return [
        *argument("tags tag", value),
        line("tags", value),
        form("/day/today/write", "tags", value, content="Tagged."),
        form("/entry/1/edit", "tags", value, content="Tagged."),
        form("/memory/1/edit", "tags", value),
        page("/search", "tags", value, far),
        page("/memory", "tags", value, far),
    ]


def _every_repeat(value) -> list[Probe]:
    return [*argument("repeat", value), form("/agenda/add", "repeat", value, content="Water the plants.")]


def _body(path: str, kind: str, head: bytes, tail: bytes, filler: bytes) -> list[Probe]:
    def send(declared: bool, doors: Doors, size: int) -> Reply:
        return doors.post_stream(path, kind, Stream(size, head, tail, filler), declared=declared)

    ways = {"declared": True, "chunked": False}
    return [Probe(f"route: {path}, {way}", partial(send, declared), ENDLESS) for way, declared in ways.items()]


def _every_body() -> list[Probe]:
    routes = [
        each for each in build_app(None, web_routes()).routes if "POST" in (getattr(each, "methods", None) or ["POST"])
    ]
    paths = {each.path.replace("{id}", "1").replace("{day}", "today") for each in routes} - {"/sse", "/sse/", PUSH}
    return [probe for path in sorted(paths) for probe in _body(path, FORM, b"a=", b"", b"x")]


def _registration(name: str, value) -> Probe:
    usual = {"client_name": "Limits", "redirect_uris": [CALLBACK]}
    return route(f"/oauth/register, {name}", "/oauth/register", lambda size: usual | {name: value(size)})


def _synced(name: str, log) -> Probe:
    usual = {"uid": "a", "kind": "migraine", "day": days_after(1), "saved_at": "2020-01-01T10:00:00Z"}
    return route(f"health sync, {name}", "/api/v1/health/sync", lambda size: {"logs": [usual | {name: log(size)}]})


def _fields(path: str) -> Probe:
    def send(doors: Doors, count: int) -> Reply:
        return doors.request("POST", path, data={"csrf": doors.csrf} | {f"f{n}": "1" for n in range(1, count)})

    return Probe(f"page: {path}", send)


def _files_at_once(doors: Doors, count: int, path: str = "/app/day/today/write") -> Reply:
    sent = [("files", (f"{number}.txt", b"a")) for number in range(count)]
    return doors.request("POST", path, data={"csrf": doors.csrf}, files=sent)


def _upload(doors: Doors, size: int) -> Reply:
    head = b'--a\r\nContent-Disposition: form-data; name="files"; filename="a.zip"\r\n\r\n'
    body = Stream(size, head, b"\r\n--a--\r\n")
    return doors.post_stream("/app/import", "multipart/form-data; boundary=a", body, declared=True, signed_in=True)


DIARY = [
    Limit(
        "An entry, plan or summary",
        MB,
        r"limit (of|is) 1 MB",
        [
            *argument("content", wide, "^diary(?! append| retag|_day remind)"),
            *argument("content", lambda size: wide(size - len(f"{SHORT_ENTRY}\n\n")), "^diary append"),
            piped("write", filler=b"plum pear "),
            form("/day/today/write", "content", wide),
            form("/entry/1/edit", "content", wide),
            form("/day/today/note", "content", wide, kind="plan"),
            line("content", wide, 7 * MB),
            file(
                "import",
                "an endless line",
                files.padded("a.jsonl", b'{"date": "2026-03-05", "content": "', b"x", b'"}', frame_counts=False),
                TERABYTE,
            ),
            file("import", "a daily note", files.padded(files.NOTE, b"", b"plum pear "), TERABYTE),
            file("import", "Day One", files.day_one_text, 100 * MB),
            file(
                "import --as entries",
                "a CSV cell",
                files.padded("a.csv", b"date,text\n2026-03-05,", b"x", frame_counts=False),
                7 * MB,
            ),
        ],
        read_first=True,
    ),
    Limit(
        "A file to attach",
        100 * MB,
        r"limit of 100 MB",
        [file("write A --attach", "a film", files.padded("a.mov", b""))],
        TERABYTE,
        heavy=True,
    ),
    Limit("A photo", 110 * MB, r"limit of 110 megapixels", [file("write A --attach", "a PNG", files.photo)], TERABYTE),
    Limit(
        "Files at once", 50, r"limit of 50 files", [Probe("page: /day/today/write, files", _files_at_once)], far=5_000
    ),
    Limit(
        "A caption",
        1_000,
        r"limit of 1,000 characters",
        [command("write A --attach", lambda _: __file__, lambda size: f"--caption={word(size)}")],
        far=100_000,
    ),
    Limit("Tags", 100, r"at most 100 tags", _every_tag_field(tags, 5_000), far=100_000),
    Limit(
        "A tag",
        100,
        r"limit of 100 characters",
        [*_every_tag_field(word, 50_000), *argument("content new", word, "retag")],
        far=100_000,
    ),
    Limit(
        "A conversation id, or the name of a key or a metric",
        100,
        r"limit of 100 characters|at most 100 characters",
        [
            *argument("conversationId metric", word, "diary|log$"),
            command("key create", word),
            form("/day/today/metric", "name", word, value="3"),
            _synced("uid", word),
        ],
        far=100_000,
    ),
    Limit(
        "A name to look up",
        100,
        r"limit of 100 characters",
        [
            *argument("query name", word, "graph"),
            *argument("metric", word, "insights"),
            *argument("place", word, "weather"),
            *argument("client session", word, "activity"),
            *argument("subject fact aliases into", word, "facts (?!set)"),
            *argument("value", word, "facts merge"),
            *argument("find old", word, "retag"),
        ],
        far=100_000,
        at_limit=r"^(?!.*limit of)",
    ),
    Limit("A scope's name", 64, r"up to 64", [command("scope add", word), line("scope", word)], far=100_000),
    Limit(
        "A query",
        10_000,
        r"10,000 characters",
        [
            *argument("query prompt", text, "^(?!.*(graph|session/prompt))"),
            page("/search", "q", text, 50_000),
            page("/memory", "q", text, 50_000),
        ],
        far=120_000,
    ),
    Limit("The words of a count", 64, r"at most 64 words", argument("query", words, "count"), far=1_500),
    Limit(
        "The words of a counted phrase",
        32,
        r"at most 32 words",
        argument("query", lambda n: f'"{words(n)}"', "count"),
        far=1_500,
    ),
    Limit("`limit`", 200, r"1 to 200|equal to 200", argument("limit", int), LARGE_NUMBER),
    Limit(
        "A whole number",
        2**62 - 1,
        r"too large",
        tool("diary_search list", "diary_search", lambda n: {"action": "list", "offset": n}),
        10**300,
    ),
    Limit("A year", 9_998, r"1 to 9998", [page("/year", "year", str, 10**9)]),
]

FACTS = [
    Limit(
        "A subject, an alias, or a fact's name",
        100,
        r"limit of 100 characters",
        [*argument("subject fact aliases", new_word, "facts set"), form("/people/add", "name", new_word)],
        far=100_000,
    ),
    Limit(
        "A fact's value",
        1_000,
        r"limit of 1,000 characters",
        [*argument("value", text, "facts set"), card_form("/people/{id}/set", "value", text, fact="job")],
    ),
    Limit(
        "A value to end or remove",
        1_000,
        r"limit of 1,000 characters",
        [
            *argument("value", text, "facts (end|remove)"),
            *(card_form(f"/people/{{id}}/{name}", "value", text, fact="home") for name in ("end", "remove")),
        ],
        at_limit=r"^(?!.*limit of)",
    ),
    Limit(
        "A card's aliases",
        30,
        r"at most 30 aliases",
        [*argument("aliases", tags, "facts set"), form("/people/add", "aliases", tags, name="Eva")],
        far=100_000,
    ),
]

AGENDA = [
    Limit(
        "A reminder",
        2_000,
        r"limit of 2,000 characters",
        [*argument("content text", text, "remind"), form("/agenda/add", "content", text)],
    ),
    Limit("A repeat", 200, r"limit of 200 characters", _every_repeat(lambda size: "FREQ=" + "DAILY".rjust(size - 5))),
    Limit("A repeat's COUNT", 10_000, r"limit of 10,000", _every_repeat("FREQ=DAILY;COUNT={}".format), LARGE_NUMBER),
    Limit(
        "A reminder's year",
        2_099,
        r"to 2099-12-31",
        [
            *argument("date", "{}-12-31".format, "remind|agenda edit"),
            form("/agenda/add", "on", "{}-12-31".format, content="Call the vet."),
        ],
        far=9_998,
    ),
    Limit(
        "The days of an agenda",
        366,
        r"at most 366 days",
        [
            *tool(
                "diary_day agenda",
                "diary_day",
                lambda n: {"action": "agenda", "date": days_after(1), "until": days_after(n)},
            ),
            command(f"agenda --date {days_after(1)} --until", days_after),
        ],
        far=2_900_000,
    ),
]

HEALTH = [
    Limit(
        "Notes of a log",
        5_000,
        r"limit of 5,000 characters",
        [
            *argument("notes", text),
            form("/day/today/migraine", "content", text),
            form("/day/today/dose", "content", text, medication=DRUG),
        ],
        far=120_000,
    ),
    Limit(
        "Notes in a file of period starts",
        5_000,
        r"limit of 5,000 characters",
        [file("cycle import", "notes", files.padded("a.csv", b"2025-01-05;", b"x", frame_counts=False))],
        far=100_000,
    ),
    Limit(
        "A medication",
        200,
        r"limit of 200 characters",
        [
            *argument("medication taken drug", medication),
            *tool(
                "health medication, by week",
                "health",
                lambda size: {"action": "medication", "by": "week", "medication": medication(size)},
            ),
            form("/day/today/migraine", "medication", medication),
            form("/day/today/dose", "medication", medication),
            dose_form("/log/{id}/remove-dose", "medication", medication),
            form("/health/migraine/classify", "medication", medication, **{"class": "triptan"}),
            form("/health/migraine/preventive", "medication", medication, first="2026-03-05"),
            form("/health/migraine/preventive/end", "medication", medication, last="today"),
        ],
        far=100_000,
    ),
    Limit(
        "A severity",
        10,
        r"from 1 .*to 10",
        [*argument("severity", int), form("/day/today/migraine", "severity", str)],
        10**9,
    ),
    Limit(
        "The days of one log",
        366,
        r"at most 366 days",
        [
            *tool(
                "health log_migraine",
                "health",
                lambda n: {"action": "log_migraine", "date": days_after(1), "until": days_after(n)},
            ),
            command(f"migraine log {days_after(1)} --until", days_after),
            command(f"migraine mark {days_after(1)} --until", days_after),
            form("/health/migraine/untracked", "last", days_after, first=days_after(1)),
            _synced("until", days_after),
        ],
        far=2_000,
    ),
    Limit(
        "The days of `recall day`",
        36_600,
        r"at most 36,600 days",
        [command(f"day {days_after(1)} --json --until", days_after)],
        far=2_900_000,
        heavy=True,
    ),
    Limit(
        "The months of a report",
        12,
        r"1 to 12",
        [command("migraine report -o report.html --months", int)],
        LARGE_NUMBER,
    ),
    Limit(
        "The days of a sync",
        7_305,
        r"1 to 7,305",
        argument("days", int, "^(?!.*diary_show)"),
        LARGE_NUMBER,
        at_limit=r"^(?!.*1 to 7,305)",
    ),
    Limit(
        "The days of a trend in a chat",
        366,
        r"1 to 366 days",
        argument("days", int, "diary_show"),
        LARGE_NUMBER,
        at_limit=r"^(?!.*1 to 366 days)",
    ),
    Limit("An hour of delivery", 23, r"0 to 23", argument("aroundHour", int), LARGE_NUMBER),
]

MEMORY = [
    Limit(
        "A memory, its evidence or a summary",
        10_000,
        r"10,000 characters",
        [
            *argument("content text evidence summary", text, "memory(?! extract)"),
            *(
                piped(f"memory {name} - -w {WORKSPACE}", filler=b"plum pear ")
                for name in ("save", "correct", "decide", "summarize")
            ),
            form("/memory/1/edit", "content", text),
        ],
        far=120_000,
    ),
    Limit(
        "A pasted conversation",
        MB,
        r"limit of 1 MB",
        [*argument("content", wide, "extract"), piped("memory extract -", filler=b"plum pear\n")],
        heavy=True,
    ),
    Limit(
        "A workspace or session",
        500,
        r"at most 500",
        argument("workspace session", word, "^(?!recall activity)"),
        100_000,
    ),
    Limit(
        "Importance", 10, r"1 to 10", [*argument("importance", int), form("/memory/1/edit", "importance", str)], 10**9
    ),
    Limit("`budget`", 6_000, r"1 to 6,000", argument("budget", int, "memory"), LARGE_NUMBER),
    Limit(
        "A batch",
        200,
        r"limit of 200 memories",
        [
            *tool("memory batch", "memory", lambda n: {"action": "batch", "content": json.dumps(["Use tabs."] * n)}),
            route("api memory save", "/api/v1/memory/save", lambda n: {"memories": ["Use tabs."] * n}),
            Probe(
                "pipe: memory batch -",
                lambda doors, n: doors.command("memory", "batch", "-", stdin=Stream(12 * n, filler=b'"Use tabs."\n')),
            ),
        ],
        far=200_000,
        heavy=True,
    ),
    Limit(
        "A file of memories or of cases",
        200 * MB,
        r"limit of 200 MB",
        [
            piped("memory import -", b'{"content": "', b'"}'),
            file("memory eval", "cases", files.padded("a.json", b"[]"), TERABYTE),
        ],
        at_limit=r"^(?!.*200 MB)",
        read_first=True,
        heavy=True,
    ),
]

TRANSPORTS = [
    Limit(
        "A stdio message, a hook's input, or a small file that is read whole",
        8 * MB,
        r"limit of 8 MB",
        [
            Probe("stdio: a line", lambda doors, size: doors.over_stdio(Stream(size, PING, b"}", b" ")), ENDLESS),
            *(piped(f"hook {name}", b'{"prompt": "', b'"}') for name in ("start", "prompt", "end", "pre-tool")),
            piped("memory batch -", b'["Use tabs."', b"]", b" "),
            file("cycle import", "starts", files.padded("a.csv", b"2025-02-05\n"), TERABYTE),
        ],
    ),
    Limit(
        "Google's client file",
        8 * MB,
        r"limit of 8 MB",
        [file("fitbit auth --no-browser", "a client", files.padded("a.json", b"{}"), TERABYTE)],
        at_limit=r"^(?!.*limit of)",
    ),
    Limit(
        "An HTTP body",
        4 * 2**20,
        r"limit of 4 MiB",
        [
            *_body("/mcp", "application/json", PING, b"}", b" "),
            *_body("/api/v1/memory/quality", "application/json", b"{", b"}", b" "),
        ],
    ),
    Limit(
        "A phone's body",
        32 * 2**20,
        r"limit of 32 MiB",
        [probe for path in (PUSH, f"{PUSH}/") for probe in _body(path, "application/json", NO_METRICS, b"}", b" ")],
        read_first=True,
    ),
    Limit(
        "The body of every other route that takes one",
        4 * 2**20,
        r"limit of 4 MiB|maximum size of 16KB",
        _every_body(),
        at_limit="",
    ),
    Limit("The fields of a page's form", 64, r"fields is 64", [_fields("/app/view-as/stop")], far=100_000),
    Limit(
        "The fields of a login's form",
        32,
        r"fields is 32",
        [_fields("/oauth/token"), _fields("/oauth/authorize")],
        far=100_000,
        at_limit=r"^(?!.*fields is)",
    ),
    Limit("A client's name", 100, r"over 100 characters", [_registration("client_name", word)]),
    Limit(
        "A client's redirect URIs",
        10,
        r"1 to 10 redirect_uris",
        [_registration("redirect_uris", lambda n: [f"{CALLBACK}{each}" for each in range(n)])],
        far=50_000,
    ),
    Limit(
        "A redirect URI",
        1_000,
        r"up to 1,000 characters",
        [_registration("redirect_uris", lambda n: [CALLBACK.ljust(n, "x")])],
    ),
    Limit(
        "The passphrase",
        1_000,
        r"12 to 1,000 characters",
        [piped("oauth setup --base-url https://diary.example.org")],
        heavy=True,
    ),
]

FILES = [
    Limit(
        "A small zip, expanded",
        100 * MB,
        r"limit of 400 times",
        [file("import", "a zip", files.expanding(0))],
        TERABYTE,
    ),
    Limit(
        "A zip of 1 MB, expanded",
        400 * MB,
        r"limit of 400 times",
        [file("import", "a zip", files.expanding(MB))],
        TERABYTE,
    ),
    Limit(
        "A document or workbook, expanded",
        20 * MB,
        r"limit of (200|400) times",  # far past it, the limit on any zip comes first
        [file("import", name, files.office(name)) for name in ("a.docx", "a.xlsx")],
        TERABYTE,
        at_limit=r"^(?!.*limit of)",
    ),
    Limit(
        "An Excel sheet",
        20 * MB,
        r"limit of 20,000,000 cells",
        [file("import", "a workbook", files.workbook)],
        10**9,
        at_limit=r"^(?!.*limit of)",
    ),
    Limit(
        "Files for the Import page",
        200,
        r"limit of 200 files",
        [Probe("page: /import, files", partial(_files_at_once, path="/app/import"))],
        far=5_000,
    ),
    Limit(
        "An upload to the Import page, with its form",
        4_000 * MB + 4 * 2**20,
        r"limit of 200 files and 4 GB",
        [Probe("page: /import, declared", _upload)],
        TERABYTE,
        at_limit="",
    ),
    Limit(
        "Files that a zip declares",
        500_000,
        r"limit of 500,000 files",
        [file("import", "a zip", files.many_declared)],
        10**9,
        at_limit="damaged zip",
    ),
    Limit(
        "Files in a folder",
        500_000,
        r"limit of 500,000 files",
        [file("import", "a folder", files.many_in_a_folder)],
        far=600_000,
        at_limit="",
        slow_to_make=True,
    ),
    Limit(
        "An attachment", 4_000 * MB, r"limit of 4 GB", [file("import --dry-run", "a film", files.attachment)], TERABYTE
    ),
    Limit(
        "A file that cannot be streamed",
        100 * MB,
        r"limit of 100 MB",
        [file("import", "Day One Classic", files.classic_entry)],
        3_000 * MB,
    ),
    Limit(
        "A line of CSV",
        8 * MB,
        r"limit of 8,000,000 characters",
        [file("import", "a CSV", files.csv_line)],
        TERABYTE,
        heavy=True,
    ),
    Limit(
        "An import from a pipe",
        250 * MB,
        r"limit of 250 MB",
        [piped("import /dev/stdin")],
        at_limit="in no format",
        read_first=True,
        heavy=True,
    ),
    Limit(
        "A bundle's config",
        16 * MB,
        r"limit of 16 MB",
        [file("restore", "a bundle", files.bundle("config.json"))],
        TERABYTE,
        at_limit=r"^(?!.*the limit)",
    ),
    Limit(
        "A bundle, unpacked",
        1_000 * MB,
        r"limit: 1 GB",
        [file("restore", "a bundle", files.bundle("recall.db", whole=True))],
        TERABYTE,
        at_limit=r"^(?!.*the limit)",
    ),
]

LIMITS = [*DIARY, *FACTS, *AGENDA, *HEALTH, *MEMORY, *TRANSPORTS, *FILES]
