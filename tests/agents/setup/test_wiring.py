import json
import re
import shlex
import shutil
import subprocess
import tomllib

import pytest
import tomlkit

from diary.agents.setup import jsonc, level, run, sections, wiring
from diary.agents.setup.catalog import Place
from diary.agents.setup.documents import Document
from diary.agents.setup.launch import Launch
from tests.support import RECALL, recall

SETTINGS = ".claude/settings.json"
MEMORY_APPROVED = {"memory": {"approval_mode": "approve"}}
THEIR_HOOK = {"type": "command", "command": "say 'recall hook start'"}
THEIRS = {
    ".claude.json": '\ufeff{\r\n    "numStartups": 1.50,\r\n    "mcpServers": {}\r\n}',
    SETTINGS: json.dumps({"model": "x", "hooks": {"SessionStart": [{"hooks": [THEIR_HOOK]}]}}, indent="\t"),
    ".claude/CLAUDE.md": "# Mine\r\n\r\nPiš česky.",
    ".codex/config.toml": '# top\nmodel = "x"  # why\n\n[mcp_servers.other]\ncommand = "o"\n\n[features]\nx = true\n',
    ".cursor/mcp.json": '{"mcpServers":{"other":{"command":"o"}}}',
    ".cursor/hooks.json": "",
    ".config/opencode/opencode.jsonc": '{\n  // mine\n  "mcp": {\n    "other": {"url": "http://o"}, /* o */\n  },\n}\n',
}


@pytest.fixture
def lived_in(machine):
    machine.install()
    for name, text in THEIRS.items():
        machine.put(name, text).chmod(0o640)
    return machine.state()


def commands(settings, event):
    return [handler["command"] for group in settings["hooks"][event] for handler in group["hooks"]]


def test_each_agent_gets_its_own_form(machine, folder):
    machine.install()
    recall("setup")
    start = {"command": RECALL, "args": ["serve", "--coding"], "env": {"RECALL_HOME": str(folder)}}
    for name, more in {
        ".claude.json": {"type": "stdio", "alwaysLoad": True},
        ".config/Claude/claude_desktop_config.json": {"args": ["serve", "--owner"]},
        ".cursor/mcp.json": {"args": ["serve", "--coding", "--folder=${workspaceFolder}"]},
        ".copilot/mcp-config.json": {"type": "local", "tools": ["*"]},
        ".codeium/windsurf/mcp_config.json": {},
    }.items():
        assert machine.json(name) == {"mcpServers": {"recall": start | more}}
    codex = tomllib.loads((machine.home / ".codex/config.toml").read_text())
    waited_for = {"startup_timeout_sec": 30, "required": True}
    assert codex == {"mcp_servers": {"recall": start | waited_for | {"tools": MEMORY_APPROVED}}}
    opencode = machine.json(".config/opencode/opencode.json")["mcp"]["recall"]
    assert (opencode["command"], opencode["environment"]) == ([RECALL, "serve", "--coding"], start["env"])

    hook = f"env RECALL_HOME={folder} {RECALL} hook"
    events = {"SessionStart": "start", "UserPromptSubmit": "prompt", "SessionEnd": "end"}
    for name in (SETTINGS, ".codex/hooks.json"):
        settings = machine.json(name)
        assert {event: commands(settings, event) for event in settings["hooks"]} == {
            event: [f"{hook} {word}"] for event, word in events.items()
        }
    cursor = {"version": 1, "hooks": {"sessionStart": [{"command": f"{hook} start --agent cursor"}]}}
    assert machine.json(".cursor/hooks.json") == cursor
    assert machine.json(".copilot/hooks/recall.json")["hooks"]["sessionStart"][0]["bash"].endswith("--agent copilot")
    blocks = [path.read_text() for path in machine.home.rglob("*.md")]
    assert len(blocks) == 5
    assert all(re.fullmatch(r"(?s)<!-- recall:begin.*`memory_search`.*<!-- recall:end -->\n", text) for text in blocks)


@pytest.mark.parametrize(
    ("theirs", "tools"),
    [
        ("", MEMORY_APPROVED),
        ('tools.diary.approval_mode = "prompt"', MEMORY_APPROVED | {"diary": {"approval_mode": "prompt"}}),
        ('tools = { diary = { approval_mode = "prompt" } }', MEMORY_APPROVED | {"diary": {"approval_mode": "prompt"}}),
        ('[mcp_servers.recall.tools.memory]\napproval_mode = "prompt"', {"memory": {"approval_mode": "prompt"}}),
        ('default_tools_approval_mode = "writes"', None),
    ],
)
def test_codex_may_save_memories_unasked_unless_the_owner_chose_otherwise(machine, theirs, tools):
    entry = f'[mcp_servers.recall]\ncommand = "{RECALL}"\nargs = ["serve", "--coding"]\n{theirs}\n'
    path = machine.put(".codex/config.toml", f'model = "mine"\n\n{entry}\n[tui]\nanimations = false\n')
    machine.run("setup")
    assert tomllib.loads(path.read_text())["mcp_servers"]["recall"].get("tools") == tools
    machine.run("setup", "--uninstall")
    assert "recall" not in path.read_text()


def test_setup_upgrades_what_the_last_release_wrote(machine, folder, monkeypatch):
    machine.install(".claude", ".codex", ".cursor")
    bare = machine.state()
    with monkeypatch.context() as released:
        released.setattr(level, "local", lambda config, saved: level.AgentAccess("", secret_hook=True))
        machine.run("setup")
        machine.run("setup", "--scope", "project")
    start = {"command": RECALL, "args": ["serve", "--coding"], "env": {"RECALL_HOME": str(folder)}}
    machine.put(".claude.json", {"mcpServers": {"recall": {"type": "stdio"} | start}})
    machine.put(".cursor/mcp.json", {"mcpServers": {"recall": start}})
    machine.put(".codex/config.toml", tomlkit.dumps({"mcp_servers": {"recall": start | {"startup_timeout_sec": 30}}}))
    trusted = (machine.home / ".codex/hooks.json").read_text()
    matcher = machine.json(SETTINGS)["hooks"]["PreToolUse"][0]["matcher"]
    tools = ["mcp__recall__diary", "mcp__claude_ai_Recall__memory", "mcp__x__mcp__recall__diary", "mcp__recall2__diary"]
    assert [bool(re.search(matcher, tool)) for tool in tools] == [True, True, False, False]

    assert machine.report("setup", "--dry-run")["files"] == machine.report("setup")["files"]
    assert any("secret hook is taken out" in line for line in json.loads(machine.printed)["summary"])
    for name in (SETTINGS, f"../project/{SETTINGS}"):
        assert list(machine.json(name)["hooks"]) == ["SessionStart", "UserPromptSubmit", "SessionEnd"]
    assert machine.json(".claude.json")["mcpServers"]["recall"]["alwaysLoad"] is True
    assert machine.json(".cursor/mcp.json")["mcpServers"]["recall"]["args"][-1] == "--folder=${workspaceFolder}"
    codex = tomllib.loads((machine.home / ".codex/config.toml").read_text())["mcp_servers"]["recall"]
    assert (codex["required"], codex["tools"]) == (True, MEMORY_APPROVED)
    assert (machine.home / ".codex/hooks.json").read_text() == trusted
    machine.run("setup", "--uninstall", "--scope", "project")
    machine.run("setup", "--uninstall")
    assert machine.state() == bare


@pytest.mark.parametrize(
    ("program", "line"),
    [
        (r"C:\Users\Jiří\bin\recall.exe", "C:/Users/Jiří/bin/recall.exe hook start"),
        (r"C:\Users\Pat O'Neil’s\recall.exe", r"& 'C:\Users\Pat O''Neil’’s\recall.exe' hook start"),
    ],
)
def test_windows_gets_hooks_that_its_shells_can_run(machine, monkeypatch, program, line):
    machine.install(".claude", ".codex", ".cursor")
    bare = machine.state()
    monkeypatch.setattr(Launch, "of", lambda folder, remote=None: Launch(program, folder, remote))
    monkeypatch.setattr(sections, "WINDOWS", True)
    machine.run("setup")
    assert commands(machine.json(SETTINGS), "SessionStart")[0].startswith("$env:RECALL_HOME = '")
    monkeypatch.setattr(Launch, "environment", {})
    machine.run("setup")
    assert [commands(machine.json(name), "SessionStart") for name in (SETTINGS, ".codex/hooks.json")] == [[line]] * 2
    assert machine.json(".cursor/hooks.json")["hooks"]["sessionStart"] == [{"command": f"{line} --agent cursor"}]
    assert machine.json(SETTINGS)["hooks"]["SessionStart"][0]["hooks"][0]["shell"] == "powershell"
    place = Place("codex", "hooks", machine.home / ".codex/hooks.json")
    assert wiring.programs(place, Document.read(place.path))[0].replace("/", "\\") == program
    machine.run("setup", "--uninstall")
    assert machine.state() == bare


def test_only_agents_that_are_found_or_named_are_touched(machine, monkeypatch, tmp_path):
    assert "No agent was found" in machine.run("setup")
    assert "Did you mean 'codex'?" in machine.run("setup", "--agent", "codx", fails=True)
    assert machine.state() == {}
    machine.stand_in("claude", "")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "elsewhere"))
    monkeypatch.delenv("RECALL_HOME")
    assert {file["agent"] for file in machine.report("setup")["files"]} == {"claude-code"}
    assert "env" not in json.loads((tmp_path / "elsewhere/.claude.json").read_text())["mcpServers"]["recall"]
    assert {file["agent"] for file in machine.report("setup", "--agent", "devin")["files"]} == {"devin"}


def test_a_dry_run_says_the_same_and_writes_nothing(machine, folder, lived_in):
    planned = machine.report("setup", "--dry-run")["files"]
    assert (machine.state(), folder.exists()) == (lived_in, False)
    assert planned == machine.report("setup")["files"]
    wired = machine.state()
    assert len(machine.report("setup", "--uninstall", "--dry-run")["files"]) == len(planned)
    assert machine.state() == wired


def test_it_keeps_what_was_there_runs_twice_and_gives_every_byte_back(machine, folder, lived_in):
    machine.run("setup")
    wired = machine.state()
    for name, text in THEIRS.items():
        mode, now = wired[machine.home / name]
        letters = iter(now.decode())
        assert all(letter in letters for letter in text), name
        assert (mode & 0o777, now != text.encode()) == (0o640, True)
        assert now.count(b"\r\n") == (now.count(b"\n") if "\r" in text else 0)
    assert '\n\t\t\t\t\t\t"timeout": 10\n' in (machine.home / SETTINGS).read_text()
    assert {path.read_bytes().decode() for path in (folder / "agent-backups").iterdir()} == set(THEIRS.values())
    assert {file["state"] for file in machine.report("setup")["files"]} == {"unchanged"}
    assert (machine.state(), len(list((folder / "agent-backups").iterdir()))) == (wired, len(THEIRS))
    machine.run("setup", "--uninstall")
    assert machine.state() == lived_in
    assert "No agent holds" in machine.run("setup", "--uninstall")


def test_uninstall_keeps_what_was_added_since(machine, lived_in):
    machine.run("setup")
    settings = machine.json(SETTINGS)
    settings["hooks"]["SessionEnd"][0]["hooks"].insert(0, THEIR_HOOK)
    machine.put(SETTINGS, settings)
    later = {
        ".codex/config.toml": "# later\n",
        ".config/opencode/opencode.jsonc": "// later\n",
        ".codex/AGENTS.md": "x\n",
    }
    for name, text in later.items():
        machine.put(name, text + (machine.home / name).read_text())
    machine.run("setup")
    machine.run("setup", "--uninstall")
    hooks = {event: [{"hooks": [THEIR_HOOK]}] for event in ("SessionStart", "SessionEnd")}
    assert machine.json(SETTINGS) == {"model": "x", "hooks": hooks}
    for name, text in later.items():
        assert (machine.home / name).read_text() == text + THEIRS.get(name, "")


def test_uninstall_knows_its_entries_without_the_home_folder(machine, folder, lived_in):
    machine.run("setup")
    shutil.rmtree(folder)
    machine.run("setup", "--uninstall")
    assert [path for path, (_, content) in machine.state().items() if content and b"--coding" in content] == []
    assert (machine.home / SETTINGS).read_text() == THEIRS[SETTINGS]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        (SETTINGS, '{"hooks": {,}}', "line 1, column 12"),
        (SETTINGS, '{"hooks": []}', "not an object"),
        (SETTINGS, '{"hooks": {"SessionEnd": {}}}', "not a list"),
        (".claude.json", "[]", "JSON object"),
        (".claude.json", "{}".encode("utf-16"), "UTF-8"),
        (".codex/config.toml", "model = ", "not valid TOML"),
        (".config/opencode/opencode.jsonc", "{ /* open", "not valid JSON"),
        (".claude/CLAUDE.md", "<!-- recall:begin -->\nMy own notes.\n", "not one pair"),
    ],
)
def test_a_file_it_cannot_parse_is_named_and_left_while_the_rest_goes_on(machine, name, content, cause):
    machine.install()
    path = machine.put(name, content)
    before = path.read_bytes()
    assert re.search(f"{path} .*{cause}.*left untouched", machine.run("setup", fails=True))
    assert path.read_bytes() == before
    assert "recall" in machine.json(".codeium/windsurf/mcp_config.json")["mcpServers"]


@pytest.mark.parametrize(
    "text",
    [
        'mcp_servers = { other = { command = "o" } }\n',
        'mcp_servers.other.command = "o"\nmodel = "x"\n',
        '[mcp_servers.other]\ncommand = "o"\n[a]\n[mcp_servers.more]\ncommand = "m"',
    ],
)
def test_toml_in_any_layout_keeps_its_meaning(machine, text):
    path = machine.put(".codex/config.toml", text)
    machine.run("setup")
    found = tomllib.loads(path.read_text())
    assert found["mcp_servers"].pop("recall")["command"] == RECALL
    assert found == tomllib.loads(text)


def test_comments_around_the_toml_entry_outlive_it(machine):
    path = machine.put(".codex/config.toml", '[mcp_servers.other]\ncommand = "o"\n\n# About a\n[a]\n')
    first, later = path.read_text(), "\n# About b\n[b]\nx = 1\n"
    machine.run("setup")
    assert path.read_text().startswith(first)
    path.write_text(path.read_text() + later)
    machine.run("setup", "--uninstall")
    assert path.read_text() == first + later


def test_links_are_followed_and_a_shared_file_gets_one_block(machine):
    machine.install(".claude", ".codex")
    shared = machine.put("dotfiles/rules.md", "Mine.\n")
    for link in (".claude/CLAUDE.md", ".codex/AGENTS.md"):
        (machine.home / link).symlink_to(shared)
    before = machine.state()
    machine.run("setup")
    assert (shared.read_text().count("recall:begin"), (machine.home / ".claude/CLAUDE.md").is_symlink()) == (1, True)
    machine.run("setup", "--uninstall", "--agent", "claude-code")
    assert "recall:begin" in shared.read_text()
    machine.run("setup", "--uninstall")
    assert machine.state() == before


def test_a_server_and_a_hook_added_by_hand_are_kept(machine):
    theirs = {"command": "recall", "env": {"RECALL_SECRET": "s"}}
    by_hand = [{"matcher": "^mcp__recall__", "hooks": [{"type": "command", "command": "/bin/recall hook pre-tool"}]}]
    machine.put(".claude.json", {"mcpServers": {"recall": theirs}})
    machine.put(SETTINGS, {"hooks": {"PreToolUse": by_hand}})
    assert "--replace" in machine.run("setup")
    assert machine.json(".claude.json")["mcpServers"]["recall"] == theirs
    assert machine.json(SETTINGS)["hooks"]["PreToolUse"] == by_hand
    machine.run("setup", "--replace")
    assert "RECALL_SECRET" not in machine.json(".claude.json")["mcpServers"]["recall"]["env"]
    machine.put(".claude.json", machine.json(".claude.json") | {"numStartups": 2})
    machine.run("setup", "--uninstall")
    assert machine.json(".claude.json") == {"mcpServers": {"recall": theirs}, "numStartups": 2}
    assert machine.json(SETTINGS) == {"hooks": {"PreToolUse": by_hand}}


def test_a_new_home_is_carried_in_quotes_and_the_owners_additions_stay(machine, monkeypatch, tmp_path):
    machine.install(".claude", ".config/opencode")
    machine.run("setup")
    path = machine.home / ".config/opencode/opencode.json"
    machine.put(path, path.read_text().replace('"RECALL_HOME"', '"TZ": "UTC", "RECALL_HOME"').replace("30000", "9"))
    odd = tmp_path / "it's a $HOME `x`; ž"
    monkeypatch.setenv("RECALL_HOME", str(odd))
    machine.run("setup")
    entry = jsonc.loads(path.read_text(), comments=True)["mcp"]["recall"]
    assert (entry["environment"], entry["timeout"]) == ({"TZ": "UTC", "RECALL_HOME": str(odd)}, 9)
    (line,) = commands(machine.json(SETTINGS), "SessionStart")
    shown = line.replace(f"{shlex.quote(RECALL)} hook start", "printenv RECALL_HOME")
    assert subprocess.check_output(["/bin/sh", "-c", shown], env={"PATH": "/usr/bin:/bin"}, text=True) == f"{odd}\n"


def test_project_scope_writes_only_in_the_project(machine, lived_in):
    (machine.project / "AGENTS.md").write_text("# Ours\n")
    before = machine.state()
    machine.run("setup", "--scope", "project")
    changed = {path for path, state in machine.state().items() if state != before.get(path) and path.is_file()}
    assert {str(path.relative_to(machine.project)) for path in changed} == set(
        ".mcp.json .claude/settings.json CLAUDE.md AGENTS.md .codex/config.toml .codex/hooks.json .cursor/mcp.json "
        ".cursor/hooks.json .cursor/rules/recall.mdc .github/mcp.json .github/hooks/recall.json opencode.json "
        ".github/copilot-instructions.md".split()
    )
    assert "alwaysApply: true" in (machine.project / ".cursor/rules/recall.mdc").read_text()
    assert f"still set up in {machine.project}" in machine.run("setup", "--uninstall")
    machine.run("setup", "--scope", "project", "--uninstall")
    assert machine.state() == before


def test_removal_lists_and_removes_every_scope_with_a_broken_config(machine, folder, lived_in):
    files = [*machine.report("setup")["files"], *machine.report("setup", "--scope", "project")["files"]]
    (folder / "config.json").write_text("{")
    assert {line.rpartition(" ")[2] for line in run.listed(folder)} == {file["path"] for file in files}
    assert (run.remove(folder), run.listed(folder), machine.state()) == ([], [], lived_in)


def test_a_block_that_setup_did_not_write_is_kept(machine):
    theirs = "<!-- recall:begin -->\nMy own notes.\n<!-- recall:end -->\n"
    file = machine.put(".claude/CLAUDE.md", theirs)
    for _ in range(2):
        machine.run("setup")
        assert file.read_text().startswith(theirs) and file.read_text().count("## Recall") == 1
    file.write_text(file.read_text() + "More.\n")
    machine.run("setup", "--uninstall")
    assert file.read_text() == f"{theirs}More.\n"


def test_a_read_only_file_is_left_alone(machine):
    file = machine.put(".cursor/mcp.json", "{}")
    file.chmod(0o444)
    assert "is read-only" in machine.run("setup", fails=True) and file.read_text() == "{}"
