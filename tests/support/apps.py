"""A host for MCP Apps in Chromium: the official `AppBridge`, between a view and a session with the real server."""

import subprocess
from functools import cache

from tests.support import CLIENTS, program

TOOL = "diary_show"


class Host:
    def __init__(self, page, session):
        self.page, self.session, self.calls = page, session, []
        page.expose_function("callServer", lambda params: self.call(params["name"], params["arguments"]))
        page.add_script_tag(content=_bundle())

    def call(self, tool, arguments):
        self.calls.append(arguments)
        return wire(self.session, tool, arguments)

    def show(self, theme="light", without=None, **arguments):
        """Call the tool as the model would, and open its view. The result reaches the view `without` that field."""
        result = {name: value for name, value in self.call(TOOL, arguments).items() if name != without}
        self.page.evaluate(
            "openView", {"html": document(self.session), "input": arguments, "result": result, "theme": theme}
        )
        return self.page.frame_locator("iframe")


def wire(session, tool, arguments):
    result = session.portal.call(session.client.call_tool, tool, arguments)
    return result.model_dump(by_alias=True, exclude_none=True, mode="json")


def document(session):
    """The view that the tool's listing names."""
    (tool,) = (each for each in session.tools() if each.name == TOOL)
    (view,) = session.portal.call(session.client.read_resource, tool.meta["ui"]["resourceUri"]).contents
    assert view.mime_type == "text/html;profile=mcp-app"
    return view.text


@cache
def _bundle():
    command = [program("esbuild"), "--bundle", CLIENTS / "host.js"]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout
