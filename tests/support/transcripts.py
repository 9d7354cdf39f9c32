"""Writes transcripts as Claude Code and Codex do."""

import json
import re
import subprocess
from datetime import UTC, datetime, timedelta
from pathlib import Path
from uuid import uuid4

from typer.testing import CliRunner

from diary.access.caller import OWNER
from diary.cli.app import app
from diary.transcripts import consent, watcher

# The morning of the test clock's day.
MORNING = datetime(2026, 3, 5, 8, tzinfo=UTC)


class Transcript:
    def __init__(self, root, cwd, session=None, *, branch="main", at=MORNING, name=None, **fields):
        self.root, self.cwd, self.at, self.session = root, cwd, at, session or str(uuid4())
        self.path = root / re.sub(r"[^A-Za-z0-9]", "-", str(cwd))[-80:] / (name or f"{self.session}.jsonl")
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.fields = {"sessionId": self.session, "cwd": str(cwd), "gitBranch": branch, "isSidechain": False} | fields

    def raw(self, data):
        with self.path.open("ab") as stream:
            stream.write(data)
        return self

    def line(self, type, content=None, **fields):
        self.at += timedelta(seconds=1)
        record = {"type": type, "uuid": str(uuid4()), "timestamp": self.at.isoformat(), **self.fields}
        if content is not None:
            record["message"] = {"role": type, "content": content}
        return json.dumps(record | fields).encode() + b"\n"

    def add(self, type, content=None, **fields):
        return self.raw(self.line(type, content, **fields))

    def person(self, text, **fields):
        return self.add("user", text, **fields)

    def agent(self, text, **fields):
        return self.add("assistant", [{"type": "text", "text": text}], **fields)

    def call(self, tool, **arguments):
        self.last_call = f"toolu_{uuid4().hex}"
        return self.add("assistant", [{"type": "tool_use", "id": self.last_call, "name": tool, "input": arguments}])

    def result(self, output, failed=False):
        block = {"type": "tool_result", "tool_use_id": self.last_call, "content": output, "is_error": failed}
        return self.add("user", [block])

    def tool(self, tool, output="done", failed=False, **arguments):
        return self.call(tool, **arguments).result(output, failed)

    def subagent(self, name=None):
        name = name or f"{self.session}/subagents/agent-{uuid4().hex[:8]}.jsonl"
        return Transcript(self.root, self.cwd, self.session, at=self.at, name=name, isSidechain=True)

    def fork(self):
        fork = Transcript(self.root, self.cwd, at=self.at)
        return fork.raw(self.path.read_bytes().replace(self.session.encode(), fork.session.encode()))


class Rollout:
    """Codex's transcript. `legacy` is the form that it wrote before its history had pages."""

    def __init__(self, root, cwd, session=None, *, branch="main", at=MORNING, legacy=False, **meta):
        self.root, self.cwd, self.at, self.legacy, self.session = root, cwd, at, legacy, session or str(uuid4())
        self.path = root / f"{at:%Y/%m/%d}/rollout-{at:%Y-%m-%dT%H-%M-%S}-{self.session}.jsonl"
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.add("session_meta", **{"id": self.session, "cwd": str(cwd), "git": {"branch": branch}} | meta)
        self.item("message", role="user", content=[{"type": "input_text", "text": "# AGENTS.md instructions"}])

    def add(self, kind, /, **payload):
        self.at += timedelta(seconds=1)
        with self.path.open("a") as stream:
            print(json.dumps({"timestamp": self.at.isoformat(), "type": kind, "payload": payload}), file=stream)
        return self

    def item(self, type, **fields):
        return self.add("response_item", type=type, **fields)

    def event(self, type, **fields):
        return self.add("event_msg", type="item_completed", item={"type": type, "id": str(uuid4()), **fields})

    def person(self, text):
        return self._said("user", "user_message", "UserMessage", text)

    def agent(self, text):
        return self._said("assistant", "agent_message", "AgentMessage", text)

    def tool(self, name, output="done", namespace=None, **arguments):
        call = f"call_{uuid4().hex}"
        self.item("function_call", name=name, namespace=namespace, arguments=json.dumps(arguments), call_id=call)
        return self.item("function_call_output", call_id=call, output=output)

    def subagent(self):
        source = {"subagent": {"thread_spawn": {"parent_thread_id": self.session}}}
        return Rollout(self.root, self.cwd, at=self.at, source=source, forked_from_id=self.session)

    def fork(self):
        return Rollout(self.root, self.cwd, at=self.at, forked_from_id=self.session)

    def _said(self, role, legacy_type, type, text):
        self.item("message", role=role, content=[{"type": "input_text", "text": text}])
        if self.legacy:
            return self.add("event_msg", type=legacy_type, message=text)
        return self.event(type, content=[{"type": "text", "text": text}])


def index(home, root):
    consent.opt_in(home, OWNER, root)
    return watcher.scan(home)


def stored(folder):
    """Every byte of the database and its log. Closing the file in this process would drop SQLite's locks on it."""
    return subprocess.run(
        ["cat", *filter(Path.is_file, folder.glob("recall.db*"))], capture_output=True, check=True
    ).stdout


def command(*arguments):
    """`recall transcripts`, in this process. An error for the user is raised."""
    done = CliRunner().invoke(app, ["transcripts", *map(str, arguments)], catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return json.loads(done.stdout) if "--json" in arguments else done.stdout
