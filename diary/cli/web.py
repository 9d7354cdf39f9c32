"""`recall web`, `demo`, and `totp`, the authenticator code for the sign-in page."""

import errno
import shlex
import socket
import sys
import tempfile
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from diary.access import web_sessions
from diary.background import begin_chores
from diary.cli.terminal import PORT, log_out_and_end, on_stop, opened, say
from diary.errors import BadInput
from diary.home import Home
from diary.web import launch

Browser = Annotated[bool, typer.Option(help="Open the link, as well as printing it.")]

totp = typer.Typer(help="Ask the owner for an authenticator code when they sign in to the pages.", no_args_is_help=True)


def web(
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, help=f"Where the server is, or is to start. Default: {PORT}, or a free one."),
    ] = None,
    browser: Browser = True,
    public: Annotated[
        bool, typer.Option("--public", help="Only print a link to oAuthBaseUrl, for another device.")
    ] = False,
) -> None:
    """Open the diary in a browser, signed in as the owner. Starts the server if it is not running."""
    wanted = PORT if port is None else port
    with opened() as home:
        if remote := home.config.remote:
            say("The diary is on a server. Sign in there:", err=True)
            say(link := f"{remote.url}/app/")
        elif public:
            if not home.config.o_auth_base_url:
                raise BadInput("There is no public address. Set one with `recall oauth setup --base-url URL`.")
            _announce(link := launch.link(home, home.config.o_auth_base_url, ask=True))
        elif wanted and launch.is_served(home, wanted):
            _announce(link := launch.link(home, launch.local_base(home, wanted), for_browser=browser))
        else:
            _serve(home, wanted if port is not None or not _taken(wanted) else 0, browser)
            return
    if browser and not public:
        launch.open_browser(link).join()


def demo(
    port: Annotated[int, typer.Option(min=0, max=65535, help="Default: a free one.", show_default=False)] = 0,
    browser: Browser = True,
) -> None:
    """Look around an invented year of diary and health in a browser. Your own diary is not opened."""
    from diary.server import app
    from diary.web.demo import forecasting, open_filled
    from diary.web.routes import routes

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
        _announce(link := launch.link(home, launch.local_base(home, port)))
        say(f"For another: RECALL_HOME={shlex.quote(folder)} recall web --port {port}", dim=True, err=True)
        if browser:
            launch.open_browser(link)
        app.server_of(served).run([listener])


def _announce(link: str) -> None:
    say("This link signs you in once, within two minutes:", err=True)
    say(link)


@totp.command("setup")
def set_up() -> None:
    """Show a QR code for an authenticator app, and ask for its first code. Signs the owner out of every browser."""
    import pyotp
    import segno

    with opened() as home:
        home.db.require_local()
        seed = pyotp.random_base32()
        address = pyotp.TOTP(seed).provisioning_uri(name="owner", issuer_name="Recall")
        segno.make(address).terminal(sys.stderr, compact=True)
        say(f"Scan the code with an authenticator app, or type in this key: {seed}")
        web_sessions.turn_on(home.gate, seed, typer.prompt("The code that it shows"))
    say("Signing in as the owner now needs a code. `recall web` needs none, and `recall totp remove` undoes this.")
    say("Each code works once, so wait for the next code before you sign in.")


@totp.command()
def remove() -> None:
    """Stop asking for a code."""
    with opened() as home:
        home.db.require_local()
        was_on = web_sessions.seed(home.gate)
        web_sessions.turn_off(home.gate)
    say("Signing in no longer needs a code." if was_on else "No authenticator was set up.")


def _serve(home: Home, port: int, browser: bool) -> None:
    from diary.server import app
    from diary.web.routes import routes

    app.redact_logs()
    on_stop(partial(log_out_and_end, home=home))
    with app.listen(launch.HOST, port) as listener:
        server = app.server_of(app.build_app(home, routes(), require_auth=True))
        base = launch.local_base(home, listener.getsockname()[1])
        say(f"Serving the pages at {base}/app/ until Ctrl-C.", err=True)
        _announce(link := launch.link(home, base, for_browser=browser))
        if browser:
            launch.open_browser(link)
        begin_chores(home)
        server.run([listener])


def _taken(port: int) -> bool:
    try:
        socket.create_server((launch.HOST, port)).close()
    except OSError as error:
        return error.errno == errno.EADDRINUSE
    return False
