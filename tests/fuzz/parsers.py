"""The parsers of text, called directly, with the properties that are natural to each."""

import re
from datetime import date, datetime
from functools import partial
from zoneinfo import ZoneInfo

from hypothesis import strategies as st

from diary import addresses, limits
from diary.agent_context import evaluation
from diary.agents.setup import documents
from diary.config import ConfigFile
from diary.dates import arguments, questions
from diary.errors import BadInput, ConfigError
from diary.health import imports
from diary.journal import entry
from diary.memory import graph, masking, repo_scan, workspace
from diary.memory.capture import agreement, prompts, statements
from diary.memory.language import czech, english, software
from diary.search import terms
from diary.web import prose
from integrations.formats import dates as written_dates
from integrations.formats import table
from integrations.formats.source import FormatError, Question
from integrations.google_health import oauth
from integrations.google_health.oauth import GoogleError
from integrations.rohlik import shapes
from tests.fuzz import sample_files, samples
from tests.fuzz.feeding import Target
from tests.fuzz.inputs import Json, damaged, damaged_files, damaged_text, saved, sentences

NOW = datetime(2026, 3, 5, 14, 7, tzinfo=ZoneInfo("Europe/Prague"))
WRITTEN_DATES = [
    "2026-03-05T14:07:09.5+01:00",
    "Thu, March 5th, 2026 at 2:07 pm",
    "5. 3. 2026 14:07",
    "13/03/26",
    "20260305",
]


def read_date(text):
    moment = arguments.parse_moment(text, NOW)
    assert arguments.parse_day(text, NOW) == moment.date()
    assert arguments.parse_day(moment.date().isoformat(), NOW) == moment.date()


def find_span(text):
    span = questions.read_question(text, NOW.date()).span
    days = [value for value in vars(span).values() if isinstance(value, date)] if span else []
    assert days == sorted(days)
    return bool(span)


def check_tags(text):
    kept = entry.checked(text)
    assert entry.checked(kept) == kept and entry.keys(kept) == entry.keys(text)


def cut_passages(text):
    covered = bytearray(len(text))
    for start, end in terms.passages(text):
        covered[start:end] = b"\1" * (end - start)
    assert all(covered[word.start()] for word in re.finditer(r"\w+", text))


def show_markdown(text):
    assert not re.search(r"<(script|iframe|b>)|href=\"javascript", prose.html(text))
    assert len(prose.opening(text, 80)) <= 81
    prose.plain(text)


def mask(text):
    masked = masking.mask(text)
    assert masking.mask(masked) == masked


def capture(text):
    found = prompts.read(text)[0] + statements.in_conversation(text)
    assert all(statement.text.strip() for statement in found)
    return bool(found)


def read_rule(text):
    assert agreement.relation(text, text) == agreement.relation(agreement.stance(text), text)
    graph.said(text, is_rule=True)
    statements.of(text)


def read_address(text):
    workspace.normalise(text)
    addresses.is_loopback(text)
    if origin := addresses.origin(text):
        assert addresses.origin(origin) == origin
    return bool(origin)


def read_cell(text):
    if table.is_number(text):
        table.Numbers().value(text)
    elif written_dates.is_date(text):
        written_dates.Dates().moment(text)
    else:
        written_dates.clock(text)


def edit_settings(syntax, text):
    """Whatever was in the file is still there."""
    old = documents.parse(text, syntax)
    new = old | {"added": {"command": "recall"}}
    changed = documents.rewritten(text, syntax, new)
    assert documents.parse(documents.rewritten(changed, syntax, old), syntax) == old


def scan_repo(bench, files):
    workspace.locate(folder := bench.files(files))
    for finding in repo_scan.scan(folder)[0]:
        (finding.key + finding.text + finding.evidence).encode()


def _words_in(*modules):
    """Every word of a language's lists, by the look of its source."""
    texts = [
        text for module in modules for text in re.findall(r'"([^"\n]+)"', module.__loader__.get_source(module.__name__))
    ]
    return re.findall(r"[^\W_]+", " ".join(texts))


def text(bench):
    def file(name, content):
        return bench.files({name: content}) / name

    def read_config(content):
        """It is only read. Nothing opens the files or the addresses that it names."""
        config_file = ConfigFile(file("config.json", content).parent)
        config_file.resolve(config_file.current().database_path)
        with config_file.edit():
            pass

    times, prompts = sentences(samples.TIME_WORDS, 5), damaged_text(*samples.PROMPTS)
    glue = "always never use not don't instead of , . vždy nikdy ne a npm pnpm".split()
    rules = st.one_of(prompts, *(sentences([*_words_in(tongue, software), *glue]) for tongue in (english, czech)))
    rules |= st.tuples(sentences(glue, 3), rules).map(" ".join)
    cases = Json({"cases": [{"query": "npm", "budget": 500, "all_of": ["pnpm"], "empty": False}]})
    client = Json({"installed": {"client_id": "a", "client_secret": "b"}})

    said, html = "\n".join(samples.PROMPTS), "<p>M&amp;M <b class='a'>1 011,50</b> Kč<!-- a --></p>"

    def on(name, take, examples, refusal, *valid, more=None, **limit):
        inputs = damaged_text(*valid) | more if more is not None else damaged_text(*valid)
        return Target(name, inputs, take, examples, refusal, "\n".join(valid), **limit)

    def on_file(name, take, examples, refusal, valid):
        return Target(name, damaged(valid), take, examples, refusal, str(valid))

    yield on("dates", read_date, 40, BadInput, *WRITTEN_DATES, more=times)
    yield Target("spans of time", times, find_span, 100, (), "from 3 May 2024 to last week", limits.QUERY_CHARS)
    yield on("tags", check_tags, 20, BadInput, "walk, Tea,#čaj , a b")
    yield on("search terms", terms.parse, 20, (), *samples.PROMPTS, more=times, limit=limits.QUERY_CHARS)
    yield on("passages", cut_passages, 10, (), samples.MARKDOWN * 5)
    yield on("excerpts", lambda text: prose.excerpt(text, (0, len(text)), text[:200]), 10, (), samples.MARKDOWN)
    yield on("Markdown", show_markdown, 20, (), samples.MARKDOWN)
    yield on("masking", mask, 40, (), *samples.SECRETS)
    yield Target("capture", rules, capture, 60, (), said)
    yield Target("stances and mentions", rules, read_rule, 40, (), said, limits.QUERY_CHARS)
    yield on("addresses", read_address, 30, (), *samples.ADDRESSES)
    yield on(
        "spreadsheet cells", read_cell, 40, (FormatError, Question), *WRITTEN_DATES, "-1 234,50", "1.5e3", "9:15 p.m."
    )
    yield on("the shop's HTML", shapes.plain, 20, (), html)
    yield on("the shop's prices", shapes.amount_in, 10, (), "od 1 011,50 Kč")
    yield on_file("config", read_config, 30, ConfigError, Json(samples.CONFIG))
    yield on_file("cycle file", lambda text: imports.read(file("a.csv", text), NOW), 15, BadInput, sample_files.CYCLES)
    yield on_file("retrieval cases", lambda text: evaluation.cases(text, "It"), 10, BadInput, cases)
    yield on_file("Google's client file", lambda text: oauth.read_app(saved(text)), 10, GoogleError, client)
    yield Target("repo scan", damaged_files(sample_files.REPO), partial(scan_repo, bench), 15, ())
    for syntax in ("json", "jsonc", "toml"):
        yield on_file(
            f"editing {syntax}", partial(edit_settings, syntax), 15, ConfigError, sample_files.AGENT_FILES[f".{syntax}"]
        )
