"""Input that has no end, or is far past a limit. `scripts/stress limits` tries every limit at every door."""

import io
import json
import os
import threading
import zipfile
from contextlib import suppress

import anyio
import pytest
from mcp import MCPError

from diary import limits
from diary.errors import BadInput
from diary.imports import jsonl
from diary.journal import entry
from diary.mcp_tools import stdio
from diary.memory import drafts
from diary.server import app
from integrations.formats import source
from integrations.formats.diaries import notes, reading
from integrations.formats.source import FormatError
from tests.support import over_stdio, recall

PAST = "x" * (limits.INPUT_BYTES + 1)


@pytest.mark.slow
def test_a_stdio_message_past_the_limit_is_refused_and_the_server_goes_on(diary, tmp_path):
    with over_stdio(tmp_path / "log") as server:
        with pytest.raises(MCPError, match="limit of 8 MB"):
            server.call("diary", content=PAST)
        assert server.write("Žofie came.") == 1


@pytest.mark.parametrize(
    ("line", "id"),
    [
        ('{"jsonrpc":"2.0","id":7,"method":"tools/call","params":{"id":1,"text":"%s"}}', 7),
        ('{"method": "tools/call", "params": {"id": 1, "text": "%s"}, "jsonrpc": "2.0", "id": "a b"}\r', "a b"),
        ('{"params":{"text":"%s"},"id":0,"jsonrpc":"2.0"}', 0),
        ('{"params":{"text":"%s","id":1}}', None),
    ],
)
def test_the_refusal_has_the_requests_id_wherever_the_client_puts_it(line, id):
    refusals, whole = [], "y" * limits.INPUT_BYTES + "\n"

    async def read():
        async def send(refusal):
            refusals.append(refusal.id)

        return [each async for each in stdio.limited_lines(io.BytesIO(f"{line % PAST}\n{whole}last".encode()), send)]

    assert (anyio.run(read) == [whole, "last"], refusals) == (True, [id])


@pytest.mark.parametrize("hook", ["prompt", "pre-tool"])
def test_a_hook_reads_no_further_than_its_limit_and_blocks_nothing(hook):
    done = recall("hook", hook, stdin=json.dumps({"prompt": PAST}))
    assert (done.stdout, "limit of 8 MB" in done.stderr) == ("", True)


@pytest.mark.parametrize(
    ("command", "limit"),
    [
        ("cycle import FILE", "8 MB"),
        ("fitbit auth FILE", "8 MB"),
        ("memory batch FILE", "8 MB"),
        ("memory extract FILE", "1 MB"),
        ("memory save -", "10,000 characters"),
    ],
)
def test_a_file_that_is_read_whole_has_a_limit(diary, tmp_path, command, limit):
    with (tmp_path / "large").open("wb") as file:
        file.truncate(limits.INPUT_BYTES + 1)
    words = [tmp_path / "large" if word == "FILE" else word for word in command.split()]
    assert f"limit of {limit}" in recall(*words, stdin=PAST, fails=True).stderr


def test_counting_stops_at_the_limit():
    def endless():
        yield from ["Use tabs."] * (drafts.BATCH + 1)
        pytest.fail("it read on")

    assert len(drafts.from_items(endless())) == drafts.BATCH + 1
    assert entry.checked(" ,a  b,,\tc ," + ",d" * 98).startswith("a b,c,d,")
    with pytest.raises(BadInput, match="at most 100 tags"):
        entry.checked("a," * 101)


def test_an_endless_pipe_does_not_fill_the_disk(tmp_path, monkeypatch):
    def pour():
        with suppress(BrokenPipeError), pipe.open("wb", 0) as end:
            for _ in range(1_000):
                end.write(b"x" * 65_536)

    monkeypatch.setattr(source, "PIPE_BYTES", 2_000_000)
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pour, daemon=True).start()
    with pytest.raises(FormatError, match="limit of 2 MB for a pipe"), source.opened(pipe):
        pass


def test_a_zip_of_too_many_files_is_refused_before_it_is_listed(tmp_path, monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP_FILECOUNT_LIMIT", 1)
    with zipfile.ZipFile(path := tmp_path / "many.zip", "w") as archive:
        for number in range(3):
            archive.writestr(f"{number}.md", "")
    monkeypatch.setattr(source, "FILES", 3)
    with source.opened(path) as opened:
        assert len(opened.members) == 3
    monkeypatch.setattr(source, "FILES", 2)
    monkeypatch.delattr(zipfile, "ZipFile")
    with pytest.raises(FormatError, match="limit of 2 files"), source.opened(path):
        pass


def test_a_line_of_csv_may_be_as_long_as_its_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(source, "LINE_CHARS", 5)
    (tmp_path / "a.csv").write_bytes(b"12345\r\n12345\n123456\n")
    with source.opened(tmp_path / "a.csv") as opened:
        lines = opened.members[0].lines(newline="")
        assert [next(lines), next(lines)] == ["12345\r\n", "12345\n"]
        with pytest.raises(FormatError, match="limit of 5 characters"):
            next(lines)


def test_the_end_of_a_long_line_is_not_sought_for_ever(diary, tmp_path):
    with (path := tmp_path / "damaged.jsonl").open("wb") as file:
        file.write(b'{"date": "2026-03-01", "content": "Before the damage."}\n')
        file.truncate((jsonl.LINES_PASSED + 2) * jsonl.LINE_CHARS)
    told = recall("import", path).stdout
    assert "1 added" in told and "limit of 1 MB, so the file was read no further" in told


def test_an_endless_text_in_json_is_not_held(tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "TEXT_CHARS", 2_500_000)
    (tmp_path / "a.json").write_text('{"entries": [{"text": "' + PAST)
    with source.opened(tmp_path / "a.json") as opened:
        (skipped,) = reading.each_entry(opened.members[0], lambda *_: [])
        assert "limit of 1 MB" in skipped.reason and opened.members[0].reached < len(PAST)


def test_the_server_outwaits_idle_clients_and_has_room_for_the_longest_query():
    config = app.server_of(None).config
    assert config.timeout_keep_alive > 120  # Caddy's, which is the longest
    assert config.h11_max_incomplete_event_size > limits.QUERY_CHARS * len("%F0%9F%8C%B3")


def test_a_note_far_past_the_limit_is_not_read(diary, tmp_path):
    with (path := tmp_path / "2026-03-05.md").open("wb") as file:
        file.write(b"A day.\n" * 5_000)
        file.truncate(notes.LARGEST_BYTES + 1)
    assert "far over an entry's limit of 1 MB" in recall("import", path, fails=True).stderr


def test_a_stdio_message_that_is_not_utf8_is_refused_and_not_stored_garbled():
    refusals, line = [], '{"jsonrpc":"2.0","id":7,"params":{"content":"Žofie"}}\n'

    async def read():
        async def send(refusal):
            refusals.append((refusal.id, "not UTF-8" in refusal.error.message))

        return [each async for each in stdio.limited_lines(io.BytesIO(line.encode("cp1250") + line.encode()), send)]

    assert (anyio.run(read), refusals) == ([line], [(7, True)])
