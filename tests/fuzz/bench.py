"""A scratch diary with a little of everything in it, and its doors. Each is opened when a target first needs it."""

import gc
import io
import shutil
import sys
from contextlib import ExitStack, redirect_stderr, redirect_stdout
from datetime import timedelta
from functools import cached_property
from itertools import count

import pytest
import typer
from typer.main import get_command

from diary.cli.app import app
from diary.home import Home
from diary.mcp_tools.server import server_for
from diary.server.app import build_app
from diary.startup import open_home
from diary.web.routes import routes as web_routes
from tests.fuzz.inputs import saved
from tests.grocery.shopping import KEY, unpaced
from tests.health.support import ago, store
from tests.standins import rohlik
from tests.support import Clock, configure, connect, transcripts
from tests.support.http import OAUTH, Site, running
from tests.support.memory import make_repo
from tests.support.web import attach

RULES = ["Always use pnpm, never npm.", "Run the tests with pytest before you commit.", "Never push to main."]


class Bench(ExitStack):
    """The environment must already name `folder` as the Recall home, inside a scratch HOME."""

    def __init__(self, folder):
        super().__init__()
        self.folder, self.clock, self.number = folder, Clock(), count().__next__
        self.patch = self.enter_context(pytest.MonkeyPatch.context())
        self.repo = make_repo(folder.parent / "work/shop", package_json='{"scripts": {"test": "vitest"}}')
        self.patch.chdir(self.repo)
        self.callback(gc.unfreeze)

    @cached_property
    def home(self):
        configure(self.folder, timezone="Europe/Prague", **OAUTH)
        home = open_home(self.folder, self.clock)
        self.callback(home.close)
        return home

    @cached_property
    def local(self):
        """A client in the repo. Never give it a generated workspace, which it would take for a path."""
        return self.enter_context(connect(server_for(self.home, folder=self.repo)))

    @cached_property
    def client(self):
        """One for which the server opens no path."""
        return self.enter_context(connect(server_for(self.home)))

    @cached_property
    def site(self):
        url = self.enter_context(running(served := build_app(self.home, web_routes())))
        return self.enter_context(Site(url, self.home, served))

    @cached_property
    def shop(self):
        unpaced(self.patch)
        self.patch.setenv("ROHLIK_TOTP_SECRET", KEY)
        shop = self.enter_context(rohlik.running())
        configure(self.folder, **shop.config)
        return shop

    @cached_property
    def commands(self):
        return get_command(app)

    def fill(self):
        call = self.local.call
        for number in range(1, 7):
            self.local.write(f"Walked to the walnut tree, day {number}.", date=str(ago(number**3)), tags="walk, tea")
            call("diary", action="update", id=number, content=f"# Day {number}\n\nWalnut *cake* and tea with Eva.")
        call("diary", action="delete", id=6)
        for day in ("0001-01-02", "9999-12-30"):
            self.local.attempt("diary", content="Walnut\0 at the edge of time", date=day)
        attach(self.home, 1, "tree.gif")
        call("diary_day", action="plan", content="Dentist at nine")
        call("diary_day", action="remind", content="Water the walnut tree", date="today 18:00", repeat="weekly")
        call("diary_facts", action="set", subject="Eva", fact="birthday", value="1992-02-29", aliases="sister")
        store(self.home, {ago(number): {"sleep": 400 + number, "steps": 900 * number} for number in range(20)})
        for number in (8, 36, 65):
            call("health", action="log_period", date=str(ago(number)))
        call("health", action="log_migraine", date=str(ago(7)), severity=6, medication="sumatriptan 50 mg")
        for rule in RULES:
            call("memory", action="correct", content=rule)
        for note in ("The cart keeps prices in cents.", "The cart keeps its prices in cents.", "Deploys need Docker."):
            call("memory", action="save", content=note, tags="cart")
        self.past_work("cart", "login", "search")

    def past_work(self, *things):
        work = transcripts.Transcript(self.folder.parent / "projects", self.repo, at=self.clock() - timedelta(2))
        for thing in things:
            work.person(f"Why does the {thing} test fail?").agent(f"The root cause is that the {thing} cache is stale.")
            work.person(f"No, don't mock the {thing}. Use the real one.")
        transcripts.index(self.home, work.root)

    def command(self, *words, stdin=""):
        """Runs it in this process. Returns its output, or False if its usage was wrong."""
        output = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True)
        with pytest.MonkeyPatch.context() as patch, redirect_stdout(output), redirect_stderr(io.StringIO()):
            # On the open home, since compiling its SQL anew would cost more than the command.
            patch.setattr("diary.cli.terminal.open_home", lambda **_: self.home)
            patch.setattr(Home, "close", lambda _: None)
            patch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(saved(stdin)), "utf-8"))
            try:
                self.commands.main(list(map(str, words)), "recall")
            except (SystemExit, typer.Exit) as end:
                if getattr(end, "code", None):
                    return False
        return output.buffer.getvalue().decode()

    def files(self, contents):
        """A new folder that holds these, in place of the last one."""
        shutil.rmtree(self.folder.parent / "fed", ignore_errors=True)
        folder = self.folder.parent / "fed" / str(self.number())
        for name, content in contents.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(saved(content))
        return folder
