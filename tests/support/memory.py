"""A coding agent's side of the memory: a repo, the two tools as from inside it, and the hooks."""

import json
import os
import re
import subprocess
from contextlib import contextmanager

from diary.agent_context import api
from diary.mcp_tools.server import server_for
from tests.support import RECALL, connect

SHOP = "github.com/acme/shop"


def make_repo(path, remote="git@github.com:acme/shop.git", **files):
    """A file's name has `_` for its dot."""
    (path / ".git").mkdir(parents=True)
    (path / ".git/config").write_text(f'[remote "origin"]\n\turl = {remote}\n')
    for name, text in files.items():
        (path / name.replace("_", ".")).write_text(text)
    return path


def ids(reply):
    return [int(number) for number in re.findall(r"^--- Memory #(\d+) ", reply, re.MULTILINE)]


class Agent:
    def __init__(self, session, home, secret=None):
        self.session, self.home, self.secret = session, home, secret

    def using(self, secret):
        return Agent(self.session, self.home, secret)

    def do(self, action, **arguments):
        return self.session.call("memory", action=action, secret=self.secret, **arguments)

    def refusal(self, action, tool="memory", **arguments):
        return self.session.refusal(tool, action=action, secret=self.secret, **arguments)

    def add(self, content, action="save", **arguments):
        return int(re.search(r"Memory #(\d+)", self.do(action, content=content, **arguments))[1])

    def correct(self, content, **arguments):
        return self.add(content, "correct", **arguments)

    def ask(self, action="search", **arguments):
        return self.session.call("memory_search", action=action, secret=self.secret, **arguments)

    def find(self, query="", **arguments):
        return ids(self.ask(query=query, **arguments))

    def get(self, id):
        return self.ask("get", id=id)

    def pack(self, query="", **arguments):
        return self.ask("compile", query=query, **arguments)

    def packed(self, query="", **arguments):
        return [int(number) for number in re.findall(r"#(\d+)", self.pack(query, **arguments))]

    def turn(self, hook, session, workspace=SHOP, **body):
        """What a hook gets, without its process."""
        body |= {"session": session, "workspace": workspace}
        return api.answer(self.home, self.home.gate.identify(self.secret), f"session/{hook}", body)

    def start(self, session, **body):
        return self.turn("start", session, **body)["context"]

    def say(self, session, prompt, **body):
        return self.turn("prompt", session, prompt=prompt, **body)


@contextmanager
def agent_in(repo, home):
    with connect(server_for(home, folder=repo)) as session:
        yield Agent(session, home)


def hook(name, event, *options, **env):
    """The installed command, which must end with 0 whatever it is given."""
    data = event if isinstance(event, bytes) else json.dumps(event).encode()
    done = subprocess.run(
        [RECALL, "hook", name, *options], input=data, env=os.environ | env, capture_output=True, timeout=60
    )
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert done.returncode == 0 and "Traceback" not in done.stderr, done.stderr
    done.output = json.loads(done.stdout or "{}")
    done.context = done.output.get("hookSpecificOutput", {}).get("additionalContext", "")
    return done
