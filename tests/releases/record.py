"""Stores a diary that this version made: `python -m tests.releases.record`.

It is named after the newest migration, so each format has one. `test_releases.py` opens it in every later version.
"""

import gzip
import json
import os
import tempfile
from contextlib import closing
from pathlib import Path

from diary.store import sqlite3
from diary.store.opening import REVISIONS
from tests.canary.world import plant
from tests.support import FIXTURES, GUARDED, OWNER, configure, in_process, jsonl, recall

RELEASES = FIXTURES / "releases"


def _fill(folder):
    configure(folder, **GUARDED, timezone="Europe/Prague")
    with in_process(folder) as session:
        plant(session)
        session.call("health", action="log_migraine", severity=7, medication="sumatriptan", secret=OWNER)
        session.call("health", action="log_period", date="2026-02-20", notes="Žluťoučký", secret=OWNER)
        session.call("health", action="log", metric="mood", value=4, secret=OWNER)
        session.call("health", action="log_dose", medication="Ibalgin 400", date="2026-02-21", secret=OWNER)
        session.call("health", action="regimen", medication="topiramate 50 mg", date="2026-01-09", secret=OWNER)
        session.call("diary_facts", action="set", subject="Petra", fact="home", value="Brno", secret=OWNER)
        session.call("diary_day", action="remind", content="Choir", date="Friday 18:00", repeat="weekly", secret=OWNER)
        session.call("diary_day", action="summarize", content="A cold month", date="2026-02", secret=OWNER)
    recall("key", "create", "laptop", "--level", "coding")
    recall("import", jsonl(folder / "a.jsonl", [{"date": "2023-02-10T08:00+13:00", "content": "Imported pear"}]))
    recall("memory", "correct", "Use pnpm, not npm.", "--global")
    recall("memory", "correct", "Use npm, not pnpm.", "--global")
    _work(folder.parent / ".claude/projects/-shop")
    recall("transcripts", "index")
    recall("transcripts", "off")


def _work(project):
    said = [("user", "Why does the checkout test fail?"), ("assistant", "The root cause was a stale cache. Fixed it.")]
    common = {"sessionId": "s1", "timestamp": "2026-03-05T09:00:00Z", "cwd": "/shop", "gitBranch": "main"}
    project.mkdir(parents=True)
    records = [{"type": role, "uuid": role, "message": {"role": role, "content": text}} | common for role, text in said]
    jsonl(project / "s1.jsonl", records)


def main():
    target = RELEASES / REVISIONS[-1]
    target.mkdir()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "recall")
        os.environ.pop("CLAUDE_CONFIG_DIR", None)
        os.environ.update(HOME=scratch, RECALL_HOME=str(folder), HF_HUB_OFFLINE="1")
        _fill(folder)
        with closing(sqlite3.connect(folder / "recall.db")) as db:
            db.execute("VACUUM INTO ?", [f"{scratch}/copy.db"])
        (target / "recall.db.gz").write_bytes(gzip.compress(Path(scratch, "copy.db").read_bytes(), mtime=0))
        (target / "config.json").write_text(json.dumps(json.loads((folder / "config.json").read_text())) + "\n")


if __name__ == "__main__":
    main()
