"""`recall demo`."""

import shlex
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from diary.cli.terminal import on_stop, say
from diary.cli.web import announce
from diary.server import app
from diary.web import launch
from diary.web.demo import forecasting, open_filled
from diary.web.routes import routes


def demo(
    port: Annotated[int, typer.Option(min=0, max=65535, help="Default: a free one.", show_default=False)] = 0,
    browser: Annotated[bool, typer.Option(help="Open the link, as well as printing it.")] = True,
) -> None:
    """Look around an invented year of diary and health in a browser. Your own diary is not opened."""
    # As an exit, so that the folder is removed however the demo is stopped.
    on_stop(lambda *_: sys.exit())
    say("Inventing a year…", err=True)
    with (
        app.listen(launch.HOST, port) as listener,
        tempfile.TemporaryDirectory(prefix="recall-demo-") as folder,
        closing(open_filled(Path(folder))) as home,
        forecasting(home),
    ):
        # No chores are begun: they would download the search model.
        served, port = app.build_app(home, routes(), require_auth=True), listener.getsockname()[1]
        served.state.demo = True
        say("Everything in this diary is invented. Ctrl-C ends the demo and removes it.", err=True)
        announce(link := launch.link(home, launch.local_base(home, port)))
        say(f"For another: RECALL_HOME={shlex.quote(folder)} recall web --port {port}", dim=True, err=True)
        if browser:
            launch.open_browser(link)
        app.server_of(served).run([listener])
