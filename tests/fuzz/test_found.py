"""The right value for each fault that fuzzing has found."""

import io
import json
import zipfile
from contextlib import closing
from pathlib import Path, PurePosixPath
from types import SimpleNamespace

import pytest

from diary.access.caller import OWNER
from diary.agent_context import api
from diary.agents.setup import jsonc, probe
from diary.backup import bundle
from diary.cli.terminal import say_json
from diary.errors import BadInput, ConfigError, RecallError
from diary.health.sync import fitbit, weather
from diary.kinds.lines import HEADER
from diary.memory.masking import mask
from diary.memory.repo_scan import scan
from diary.startup import open_home
from diary.store import copying, sqlite3
from diary.web import prose
from integrations.formats.diaries import reading
from integrations.formats.source import Member, Source
from integrations.google_health import oauth
from integrations.google_health.oauth import GoogleError
from tests.health.support import PLACE, TODAY, sign_in, stored
from tests.standins.google_health import GoogleHealth
from tests.standins.open_meteo import OpenMeteo
from tests.standins.scripted import Scripted
from tests.support import configure, jsonl
from tests.support.diary_exports import saved
from tests.support.http import bearer, serving
from tests.support.importing import command, counts, imported, refusal, zipped
from tests.support.memory import hook


@pytest.fixture
def google(folder, diary, monkeypatch):
    monkeypatch.setattr("integrations.google_health.client.time", SimpleNamespace(sleep=lambda _: None))
    with GoogleHealth().running() as standin:
        configure(folder, googleHealthBaseUrl=standin.url)
        yield standin


def test_an_offset_past_what_sqlite_holds_is_refused(diary):
    for name in ("history", "queue"):
        with pytest.raises(BadInput, match="offset is too large"):
            api.answer(diary.home, OWNER, name, {"offset": 2**63})


def test_half_a_surrogate_pair_is_refused_by_name(diary):
    assert "scope is not valid UTF-8" in diary.refusal("memory_search", action="quality", scope="\ud800")
    with pytest.raises(BadInput, match="scope is not valid UTF-8"):
        command("search", "tea", "--scope", "\udc80")


def test_a_config_that_no_file_or_path_can_hold_is_refused(folder):
    for keys, cause in (({"databasePath": "a\0b"}, "has a NUL"), ({"systemPrompt": "\ud800"}, "half of a character")):
        configure(folder, **keys)
        with pytest.raises(ConfigError, match=cause):
            open_home(folder)


def test_printed_json_escapes_half_a_surrogate_pair(capsys):
    say_json(["č\ud800"])
    assert json.loads(capsys.readouterr().out) == ["č\ud800"]


@pytest.mark.parametrize("chunk", [1_000_000, *range(16, 28)])
def test_half_a_surrogate_pair_in_a_json_export_costs_one_character(chunk, monkeypatch):
    monkeypatch.setattr(reading, "_CHUNK_CHARS", chunk)
    text = rb'{"entries": [{"text": "a\ude00 \ud83d\u0041 \ud83d\ude00 \\ude00"}, {"text": "b\ude00"}]}'
    member = Member(PurePosixPath("a.json"), len(text), lambda: io.BytesIO(text), Source(Path()))
    assert list(reading.each_entry(member, lambda _, item: [item["text"]])) == ["a? ?A 😀 \\ude00", "b?"]


def test_an_exported_time_that_some_zone_cannot_show_is_skipped(tmp_path):
    entry = {"type": "entry", "id": 1, "date": "9999-12-30T12:00+00:00", "content": "Tea", "tags": [], "scope": None}
    lines = [entry | {"restricted": True, "saved_at": f"{year}-12-31T23:59:59Z"} for year in (9999, 2025)]
    report = imported(jsonl(tmp_path / "recall.jsonl", [HEADER, *lines]))
    assert counts(report) == (1, 0, 1) and "out of range" in report["problems"][0]["reason"]


def test_a_bundle_with_a_damaged_directory_is_named_so(tmp_path):
    path = zipped(tmp_path / "a.zip", {bundle.MANIFEST: "{}"})
    whole = path.read_bytes()
    path.write_bytes(whole[:-4] + b"\1" + whole[-3:])
    with pytest.raises(BadInput, match="damaged or cut short"):
        bundle.unpack(path, tmp_path)
    at = whole.index(b"PK\1\2") + 6
    path.write_bytes(whole[:at] + b"\xff" + whole[at + 1 :])
    assert not bundle.is_bundle(path)


def test_a_sheet_whose_every_row_leaves_a_quote_open_is_not_read_over_and_over(tmp_path):
    (path := tmp_path / "a.csv").write_text("date,text\n" + "2026-03-01,Tea\n" * 30 + 'a",",\n' * 2000)
    assert "Too many quotes are never closed" in refusal("import", path)


@pytest.mark.parametrize("where", [{"cwd": "a\0b"}, {"workspace_roots": ["a\ud800"]}])
def test_a_folder_that_no_disk_can_have_does_not_cost_a_rule(diary, where, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    said = hook("prompt", {"session_id": "s", "prompt": "From now on, always use pnpm instead of npm."} | where)
    assert not said.stderr and "pnpm" in diary.call("memory_search", workspace="*", status="all")


def test_a_text_of_brackets_is_shown_as_typed():
    assert prose.html("![" * 6000) == f'<p class="verbatim">{"![" * 6000}</p>'


def test_weather_replies_of_an_unknown_form_are_named(folder, diary, clock):
    with OpenMeteo(clock).running() as meteo:
        configure(folder, weatherBaseUrl=meteo.url, location=PLACE)
        for results in ("Brno", [{"name": ["Brno"]}], [{"name": "Brno", "latitude": None}]):
            meteo.fail("search", 200, {"results": results}, times=1)
            with pytest.raises(BadInput, match="a reply of an unknown form"):
                weather.set_place(diary.home, OWNER, "Brno")
        meteo.fail("forecast", 200, {"utc_offset_seconds": 10**30, "hourly": {}}, times=1)
        assert "a reply of an unknown form" in weather.sync(diary.home, OWNER, 1).problem
        meteo.fail("forecast", 400, {"reason": "no\n\ud800way"})
        assert "400 (no  way)" in weather.sync(diary.home, OWNER, 1).problem


def test_a_google_reply_of_an_unknown_form_costs_only_its_own_type(google, diary):
    sign_in(diary.home, google)
    google.wear(TODAY, TODAY)
    google.fail("/steps/", 200, {"rollupDataPoints": 7})
    google.fail("/floors/", 200, {"nextPageToken": ["a"]})
    google.fail(
        "/distance/", 400, {"error": {"details": [{"metadata": {"detailedReasons": 7, "maxDurationDays": "²"}}]}}
    )
    google.fail("/total-calories/", 400, {"error": {"details": 7}})
    problem = fitbit.sync(diary.home, OWNER, 1).problem
    assert "steps, floors failed: Google's reply has an unknown form" in problem
    assert "distance failed: Google answered 400 (7)" in problem and "calories failed" in problem
    assert stored(diary.home)["sleep"] == 440


def test_a_google_sign_in_takes_only_tokens_that_can_be_sent(google, diary):
    google.token_extras = {"refresh_token_expires_in": "604800"}
    assert "lasts only 7 days" in sign_in(diary.home, google)
    google.token_extras = {"access_token": "中"}
    with pytest.raises(BadInput, match="sign-in service answered 200"):
        sign_in(diary.home, google)
    for content in ("[" * 3000, json.dumps({"installed": {"client_id": None, "client_secret": "b"}})):
        with pytest.raises(GoogleError, match="not the JSON file"):
            oauth.read_app(content.encode())


@pytest.mark.parametrize("text", ['{"a": 1} /* open', '{"a": "open // 1}', '{"a": 1, /* */ /* "b": 2}'])
def test_a_comment_or_string_that_never_ends_is_refused(text):
    with pytest.raises(json.JSONDecodeError):
        jsonc.loads(text, comments=True)


def test_a_run_of_days_to_the_end_of_time_is_refused():
    assert "at most 36,600 days" in refusal("day", "--until", "9999-12-31")


def test_a_malformed_sse_message_is_not_quoted_in_the_log(folder, caplog):
    with serving(folder) as site, site.stream("GET", "/sse", headers=(key := bearer(site.key()))) as stream:
        lines = stream.iter_lines()
        path = next(line.removeprefix("data: ") for line in lines if line.startswith("data: "))
        assert site.post(path, headers=key, json={"secret": "walnut"}).status_code == 400
    assert "Failed to parse" in caplog.text and "walnut" not in caplog.text and "Traceback" not in caplog.text


@pytest.mark.parametrize("tools", [7, ["diary_search"]])
def test_a_remote_server_whose_tools_have_an_unknown_form_is_not_recall(tools):
    with Scripted().running() as other:
        other.fail("/mcp", 200, {"result": {"tools": tools}})
        with pytest.raises(RecallError, match="offers neither"):
            probe.access(probe.remote_of(other.url, "recall_a"))


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [(b"CREATE TABLE", b"CREATE \xf4ABLE", "schema"), (b"\0\0\0\4\0", b"\0\0\0\x09\0", "header")],
)
def test_a_garbled_schema_or_header_is_damage(tmp_path, old, new, fault):
    with closing(sqlite3.connect(path := tmp_path / "a.db")) as conn:
        conn.execute("CREATE TABLE a(b)")
    path.write_bytes(path.read_bytes().replace(old, new))
    assert copying.damage(path) == f"its {fault} is garbled"


def test_a_scan_reads_past_trailing_spaces_and_comments(tmp_path):
    files = {
        "CLAUDE.md": "--- \nglobs: '*.py' \n--- \n- Never use tabs.\n",
        "pyproject.toml": "",
        ".github/workflows/ci.yml": "steps:\n  - run: uv run pytest -q  # all of them\n",
    }
    saved(tmp_path, files)
    found = " ".join(finding.text for finding in scan(tmp_path)[0])
    assert "(for *.py)" in found and "`uv run pytest -q`" in found


def test_a_bundle_with_a_nameless_file_is_refused(tmp_path):
    with zipfile.ZipFile(path := tmp_path / "a.zip", "w") as archive:
        archive.writestr(bundle.MANIFEST, "{}")
        archive.writestr("nameless", "")
    path.write_bytes(path.read_bytes().replace(b"nameless", b"\0ameless"))
    with pytest.raises(BadInput, match="no place in a bundle"):
        bundle.unpack(path, tmp_path)


def test_a_long_token_in_an_address_is_masked_whole():
    assert mask(f"https://aws:{'t0ken' * 400}@pypi.example/simple") == "https://aws:[masked]@pypi.example/simple"
