"""The invented sessions as transcripts, which go through the real indexer."""

import json
import tempfile
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any
from uuid import NAMESPACE_URL, uuid5

from diary.access.caller import OWNER
from diary.home import Home
from diary.memory.transcripts import consent, scanning


def index(home: Home, sessions: dict[str, tuple[datetime, dict[str, Any]]]) -> None:
    with tempfile.TemporaryDirectory(dir=home.config_file.folder) as folder:
        (project := Path(folder, "invented")).mkdir()
        for name, (began, session) in sessions.items():
            (project / f"{name}.jsonl").write_text("".join(_lines(name, began, session)), "utf-8")
        consent.opt_in(home, OWNER, project.parent)
        scanning.scan(home)
        consent.opt_out(home, OWNER)


def _lines(name: str, began: datetime, session: dict[str, Any]) -> Iterator[str]:
    for number, (role, text) in enumerate(zip(("user", "assistant"), session["turn"], strict=True)):
        record = {
            "type": role,
            "uuid": str(uuid5(NAMESPACE_URL, text)),
            "sessionId": name,
            "timestamp": (began + timedelta(minutes=40 + 15 * number)).isoformat(),
            "cwd": session["workspace"],
            "gitBranch": session["branch"],
            "message": {"role": role, "content": [{"type": "text", "text": text}]},
        }
        yield json.dumps(record) + "\n"
