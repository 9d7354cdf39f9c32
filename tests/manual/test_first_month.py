"""The commands of docs/first-month.md, in its order, and what the page says of each step."""

import json
import re
import shlex

import pytest

from diary.access import rate_limit
from diary.clock import system_clock
from tests.standins import rohlik
from tests.support import configure, in_process, recall
from tests.support.http import PASSPHRASE, bearer, serving
from tests.support.proxies import blocks
from tests.support.web import Reader

KEY = r"recall_[0-9a-f]{64}"


class Page:
    def __init__(self, root):
        self.root, self.left, self.origin = root, blocks("docs/first-month.md", "sh"), ""

    def home(self, machine):
        return self.root / machine / ".recall"

    def run(self, machine, line, **options):
        line = line.replace("https://example.com", self.origin).replace("/srv/recall-backup", f"{self.root}/copies")
        program, *arguments = shlex.split(line)
        assert program == "recall"
        home = self.home(machine)
        home.parent.mkdir(exist_ok=True)
        return recall(*arguments, HOME=str(home.parent), RECALL_HOME=str(home), PATH="/usr/bin:/bin", **options)

    def next_block(self):
        """A function for each of its commands."""
        where, *lines = self.left.pop(0).splitlines()
        machine = where.removeprefix("# On the ")
        return [lambda line=line, **options: self.run(machine, line, **options).stdout for line in lines]


@pytest.fixture
def page(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(rate_limit, "LONGEST_DELAY", 0)
    return Page(tmp_path)


@pytest.mark.slow
def test_from_a_laptop_to_a_server_and_a_collaborator_who_leaves(page, tmp_path):
    settings = tmp_path / "laptop/.claude.json"
    (tmp_path / "laptop/.claude").mkdir(parents=True)

    init, write, search = page.next_block()
    shown = init()
    page.run("laptop", "recall init --place 50.08,14.42")
    guardian, coding = re.findall(r"(?m)^\w+ secret: (\S+)", shown)
    assert "The diary is private" in shown
    assert "Entry #1" in write() and "pear trees" in search()
    with in_process(page.home("laptop"), system_clock) as client:
        assert "needs a secret" in client.refusal("diary_search")
        assert (client.find("pear", secret=guardian), client.find("pear", secret=coding)) == ([1], [])
    assert (tmp_path / "laptop/.recall-secret").read_text().strip() == coding
    assert json.loads(settings.read_text())["mcpServers"]["recall"]["args"] == ["serve", "--coding"]

    (pack,) = page.next_block()
    pack()
    restore, keep_copies, set_passphrase, make_key = page.next_block()
    assert "only on this disk" in restore(TZ="UTC")
    (tmp_path / "copies").mkdir()
    assert "Saved the encrypted copy" in keep_copies(RECALL_BACKUP_PASSPHRASE=PASSPHRASE)
    with serving(page.home("server"), system_clock) as site, rohlik.running() as shop:
        page.origin = site.url
        set_passphrase(stdin=PASSPHRASE)
        point, doctor = page.next_block()
        point(stdin=re.search(KEY, make_key())[0])
        assert not re.search(r"(?m)^warn +(remote|claude-code|hook|sync)", doctor())
        entry = json.loads(settings.read_text())["mcpServers"]["recall"]
        assert entry["url"] == f"{site.url}/recall/mcp"
        assert "Nothing was saved" in page.run("laptop", "recall write Split", fails=True).stderr
        configure(page.home("server"), **shop.config)
        connector = site.log_in("/recall/mcp").access
        with site.mcp(connector) as chat:
            assert chat.find("pear", secret=guardian) == [1]
            assert "Europe/Prague" in chat.call("diary_time")

        add_scope, make_key = page.next_block()
        secret, key = re.search(r"scope_\w+", add_scope())[0], re.search(KEY, make_key())[0]
        with site.mcp(key) as hers, site.mcp(connector) as shared, Reader(site) as browser:
            written = hers.write("Her own pear.")
            assert hers.find("pear") == shared.find("pear", secret=secret) == [written]
            browser.sign_in(passphrase=key)

            def ways_in():
                return {
                    "key": site.ping(key).is_success,
                    "hooks": site.post("/api/v1/memory/compile", json={}, headers=bearer(key)).is_success,
                    "secret": shared.attempt("diary_search", secret=secret)[0],
                    "browser": "Her own pear." in browser.get("/").text,
                    "groceries": shared.attempt("rohlik_cart")[0],
                }

            assert [way for way, is_open in ways_in().items() if not is_open] == ["groceries"]
            remove, export = page.next_block()
            remove()
            assert [way for way, is_open in ways_in().items() if is_open] == []
            assert "/sign-in" in browser.sign_in(secret).url.path
            assert "Her own pear." in shared.get(written, secret=guardian)
        assert "1 entry" in export()
        assert site.ping(entry["headers"]["Authorization"].removeprefix("Bearer ")).is_success
    assert page.left == []
