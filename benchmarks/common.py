"""What the benchmarks share: a scratch home, and the installed command behind a real MCP client."""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mcp import Client, StdioServerParameters

from diary.config import DEFAULT_MODEL, SMALL_MODEL
from diary.resident import link

RECALL = str(Path(sys.executable).with_name("recall"))
# Kept between runs, so that each is downloaded once. Measurements use the default model, and faults the small one.
_CACHE = Path(__file__).parent.parent / ".cache"
MODEL = _CACHE / SMALL_MODEL.partition("/")[2]
WITH_SMALL_MODEL = {"modelName": SMALL_MODEL, "modelPath": str(MODEL)}


@dataclass(frozen=True)
class Scratch:
    folder: Path

    @property
    def env(self) -> dict[str, str]:
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("RECALL_")}
        return inherited | {"HOME": str(self.folder), "RECALL_HOME": str(self.folder), "TZ": "UTC"}

    def run(self, *arguments: str, **env: str) -> None:
        subprocess.run([RECALL, *arguments], env=self.env | env, check=True, stdout=subprocess.DEVNULL)

    def load(self, lines: Iterable[dict[str, Any]]) -> None:
        file = self.folder / "entries.jsonl"
        file.write_text("".join(json.dumps(line) + "\n" for line in lines))
        self.run("import", str(file))
        self.run("reindex")

    def client(self, **env: str) -> Client:
        return Client(StdioServerParameters(command=RECALL, env=self.env | env))


@contextmanager
def scratch(keep: Path | None = None, model: str = DEFAULT_MODEL) -> Iterator[Scratch]:
    with tempfile.TemporaryDirectory(prefix="recall-benchmark-") as name:
        folder = (keep or Path(name)).absolute()
        folder.mkdir(parents=True, exist_ok=True)
        config = {"modelName": model, "modelPath": str(_CACHE / model.partition("/")[2])}
        (folder / "config.json").write_text(json.dumps(config))
        try:
            yield Scratch(folder)
        finally:
            link.dismiss(folder)


def diaries(folder: Path) -> dict[str, Any]:
    found = {path.stem: json.loads(path.read_text()) for path in sorted(folder.glob("*.json"))}
    if not found:
        sys.exit(f"{folder} has no diaries (*.json).")
    return found


async def call(client: Client, tool: str, **arguments: Any) -> str:
    result = await client.call_tool(tool, arguments)
    text: str = result.content[0].text
    if result.is_error:
        raise RuntimeError(text)
    return text


def entry_ids(reply: str) -> list[int]:
    return [int(number) for number in re.findall(r"^--- Entry #(\d+) ", reply, re.MULTILINE)]
