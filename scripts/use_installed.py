"""Uses the Recall that is installed beside this Python, in the current folder. scripts/check-wheel runs it.

Of the checkout it reads only the fixtures, whose folder is its argument. `--book` follows once that extra is installed.
"""

import ast
import asyncio
import gzip
import importlib
import json
import os
import platform
import re
import shutil
import socket
import subprocess
import sys
import sysconfig
from html import unescape
from pathlib import Path

import httpx2
from mcp import Client, StdioServerParameters

from diary.resident import link

HERE, FIXTURES, WITH_BOOK = Path.cwd(), Path(sys.argv[1]), "--book" in sys.argv
BIN, SHARE = Path(sys.prefix, "bin"), Path(sys.prefix, "share/recall")
THE_DEVELOPERS_OWN = ("RECALL_", "ROHLIK_", "CLAUDE_", "CODEX_", "COPILOT_", "XDG_", "PYTHON", "HF_HOME")

# A service manager with one service, which it runs as the unit says.
SYSTEMCTL = """#!/bin/sh
unit=$HOME/.config/systemd/user/recall.service
case $2 in
    restart) eval "exec env $(sed -n 's/^Environment=//p' "$unit") $(sed -n 's/^ExecStart=//p' "$unit")" \\
        > "$HOME/log" 2>&1 & echo $! > "$HOME/pid" ;;
    disable) kill "$(cat "$HOME/pid")" && rm "$HOME/pid" ;;
    is-active) test -e "$HOME/pid" ;;
esac
"""


class User:
    """Someone with an empty home, and nothing on their PATH but the installation and the system."""

    def __init__(self, name: str) -> None:
        self.home = HERE / name
        self.folder = self.home / ".recall"
        self.folder.mkdir(parents=True)
        self.env = {key: value for key, value in os.environ.items() if not key.startswith(THE_DEVELOPERS_OWN)}
        self.env |= {"HOME": str(self.home), "PATH": f"{self.home}:{BIN}:/usr/bin:/bin"}
        if (models := HERE / "new/.recall/models").exists():
            (self.folder / "models").symlink_to(models)

    def run(self, *command: object, fails: bool = False, **env: str) -> str:
        done = subprocess.run(
            list(map(str, command)), cwd=self.home, env=self.env | env, capture_output=True, text=True, timeout=300
        )
        said = done.stdout + done.stderr
        assert bool(done.returncode) == fails and "Traceback" not in said, f"{command}:\n{said}"
        return said if fails else done.stdout

    def shows(self, expected: str, *command: object, **options: str) -> None:
        said = self.run(*command, **options)
        assert expected in said, f"{command} did not say {expected!r}:\n{said}"

    async def over_stdio(self, tool: str, **arguments: object) -> str:
        async with Client(StdioServerParameters(command=str(BIN / "recall"), env=self.env)) as client:
            reply = (await client.call_tool(tool, arguments)).content[0].text
        link.dismiss(self.folder)
        return reply


def every_import_resolves() -> None:
    """Many are inside functions, where a dependency that is not declared would fail only on the day it is needed."""
    packages, names = Path(sysconfig.get_path("purelib")), set()
    for path in [*packages.glob("diary/**/*.py"), *packages.glob("integrations/**/*.py")]:
        if path.is_relative_to(packages / "diary/exports/book") != WITH_BOOK:
            continue
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                names |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                names.add(node.module)
    # Recall's search sets this before it imports onnxruntime.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    for name in sorted(names):
        if name.partition(".")[0] not in {*sys.stdlib_module_names, "_typeshed"}:
            importlib.import_module(name)


def a_new_diary_is_written_and_searched_by_meaning() -> None:
    user = User("new")
    user.shows("Entry #1", "recall", "write", "The dentist found a cracked molar.")
    user.shows("cracked molar", "recall", "search", "tooth trouble")
    assert "Entry #2" in asyncio.run(user.over_stdio("diary", content="Planted two pear trees."))
    user.shows("2 entries", "recall", "export", "all.zip")
    user.shows("verified", "recall", "backup", "--to", "bundle.zip")


def the_originals_diary_is_upgraded() -> None:
    user = User("original")
    shutil.copytree(FIXTURES / "original", user.folder, dirs_exist_ok=True)
    reply = asyncio.run(user.over_stdio("diary_search", action="query", query="zubari", secret="sample-owner"))
    assert "--- Entry #5 " in reply, reply


def released(name: str, release: Path) -> User:
    user = User(name)
    shutil.copy(release / "config.json", user.folder)
    (user.folder / "recall.db").write_bytes(gzip.decompress((release / "recall.db.gz").read_bytes()))
    return user


def each_released_diary_opens() -> None:
    for release in sorted(FIXTURES.glob("releases/*")):
        released(release.name, release).shows("(2023-02-10 08:00)", "recall", "search", "imported pear")


def the_units_and_cron_scripts_run() -> None:
    user, units = User("service"), sorted(SHARE.glob("systemd/*"))
    if shutil.which("systemd-analyze"):
        user.run("systemd-analyze", "verify", *units)
    start = {unit.name: re.findall(r"(?m)^ExecStart=(.*)", unit.read_text()) for unit in units}
    user.shows("no auth is configured", *start["recall.service"][0].split(), fails=True)
    user.shows("Forecast: issued", *start["recall-health.service"][0].split())
    user.shows("Forecast: issued", SHARE / "tools/fitbit-cron.sh", PATH="/usr/bin:/bin")
    user.shows("a period started", "python", SHARE / "tools/cycle.py", "add", "2026-01-05")


def the_daemon_serves_mcp_the_login_and_the_pages() -> None:
    user = released("daemon", max(FIXTURES.glob("releases/*")))
    config = user.folder / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"oAuthPassphraseHash": "0" * 64}))
    (user.home / "systemctl").write_text(SYSTEMCTL)
    (user.home / "systemctl").chmod(0o755)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    try:
        key = re.search(r"recall_\w{64}", user.run("recall", "daemon", "install", "--port", port))[0]
        with httpx2.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=60) as browser:
            call = {"name": "diary", "arguments": {"content": "Over HTTP."}}
            message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
            assert "Entry #" in browser.post("/mcp", json=message, headers={"Authorization": f"Bearer {key}"}).text
            assert 'type="password"' in oauth_login(browser)
            assert 'type="password"' in fetch(browser, "/app/sign-in")
            browser.get(user.run("recall", "web", "--no-browser", "--port", port).strip())
            assert "Over HTTP." in fetch(browser, "/app/")
            seen = crawl(browser)
        assert {"/app/health/report", "/app/memory/map", "/app/access"} <= seen, seen
        assert {".css", ".js", ".svg"} <= {Path(path).suffix for path in seen}, seen
        user.run("recall", "migraine", "report")
        assert "<table" in next(user.home.glob("*.html")).read_text()
        user.run("recall", "doctor")
    finally:
        user.shows("daemon is", "recall", "daemon", "uninstall")


def fetch(browser: httpx2.Client, address: str, **query: str) -> str:
    return browser.get(address, params=query or None).raise_for_status().text


def oauth_login(browser: httpx2.Client) -> str:
    back = "https://example.com/callback"
    client = browser.post("/oauth/register", json={"redirect_uris": [back]}).json()["client_id"]
    challenge = {"code_challenge": "c" * 43, "code_challenge_method": "S256"}
    return fetch(browser, "/oauth/authorize", response_type="code", client_id=client, redirect_uri=back, **challenge)


def crawl(browser: httpx2.Client) -> set[str]:
    """Fetches one page of each kind that links lead to, with its stylesheets and scripts. Returns their paths."""
    seen, waiting = set(), ["/app/"]
    while waiting:
        address = waiting.pop()
        kind = re.sub(r"/[\d-]+(?=/|$)", "/N", httpx2.URL(address).path)
        if kind not in seen:
            seen.add(kind)
            waiting += map(unescape, re.findall(r'(?:href|src)="(/app/[^"]*)"', fetch(browser, address)))
    return seen


def the_book_names_its_extra() -> None:
    assert "[pdf]" in User("bookless").run("recall", "export", "book.pdf", fails=True)


def a_book_is_made() -> None:
    user = User("bookish")
    user.run("recall", "write", "A first page.")
    user.run("recall", "export", "book.pdf")
    assert (user.home / "book.pdf").read_bytes().startswith(b"%PDF")


PLAIN = (
    a_new_diary_is_written_and_searched_by_meaning,
    the_book_names_its_extra,
    the_originals_diary_is_upgraded,
    each_released_diary_opens,
    the_units_and_cron_scripts_run,
    the_daemon_serves_mcp_the_login_and_the_pages,
)
for check in (every_import_resolves, *([a_book_is_made] if WITH_BOOK else PLAIN)):
    check()
    print(f"ok  {check.__name__.replace('_', ' ')}", flush=True)
print(f"The installed Recall works on Python {platform.python_version()}.")
