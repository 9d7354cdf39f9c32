"""`recall serve`."""

import os
import sys

from diary.cli.terminal import opened, say


def serve() -> None:
    """Serve MCP over stdio. A call without a secret uses $RECALL_SECRET."""
    from diary.mcp_tools import stdio

    with opened() as home:
        if sys.stdin.isatty():
            say("Waiting for an MCP client on stdin. Ctrl-D stops; `recall --help` lists the commands.", err=True)
        stdio.serve(home, os.environ.get("RECALL_SECRET", "").strip() or None)
