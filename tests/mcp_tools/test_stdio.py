import json
import signal
import subprocess

import pytest

from tests.support import RECALL, configure, over_stdio, program


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_the_installed_command_serves_with_no_config(mode):
    with over_stdio(mode=mode, installed=True) as server:
        id = server.write("The first entry")
        assert server.find("first") == [id]
        assert server.portal.call(server.client.call_tool, "diary_time", {}).structured_content is None


def test_the_diary_tools_are_small_and_flat(diary):
    tools = [tool.model_dump(by_alias=True, exclude_none=True) for tool in diary.tools() if "diary" in tool.name]
    assert [tool["name"] for tool in tools] == "diary diary_search diary_day diary_facts diary_show diary_time".split()
    assert len(json.dumps({"tools": tools})) < 9_400
    for tool in tools:
        properties = tool["inputSchema"]["properties"]
        assert {schema["type"] for schema in properties.values()} <= {"string", "integer", "boolean"}
        assert "secret" in properties and "required" not in tool["inputSchema"]
        assert all(action in tool["description"] for action in properties.get("action", {}).get("enum", []))
        assert tool["annotations"]["readOnlyHint"] == (tool["name"] in ("diary_search", "diary_show"))


@pytest.mark.slow
def test_the_inspector_finds_the_schemas_portable(folder):
    configure(folder, rohlikUsername="someone", rohlikPassword="unused")
    # The Inspector passes on only the variables that it is given.
    variables = ["-e", f"RECALL_HOME={folder}", "-e", "HF_HUB_OFFLINE=1"]
    command = [program("mcp-inspector"), "--cli", RECALL, *variables, "--method", "tools/list", "--strict"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "diary_day" in [tool["name"] for tool in json.loads(done.stdout)["tools"]]
    assert "warning" not in done.stderr.lower()


@pytest.mark.slow
def test_ctrl_c_stops_a_server_whose_input_is_open():
    def as_in_a_terminal():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([RECALL], preexec_fn=as_in_a_terminal, **pipes) as server:
        server.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n')
        server.stdin.flush()
        server.stdout.readline()
        server.send_signal(signal.SIGINT)
        assert server.wait(60) == -signal.SIGINT
