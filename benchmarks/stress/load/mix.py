"""What one client of a load run does. Every text that it stores is marked with who may read it."""

import random
import re
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any

from mcp import Client

from benchmarks.common import entry_ids
from benchmarks.stress.load.ledger import Ledger
from tests.support import CODING, MEADOW, ORCHARD, OWNER

WORKSPACE = "example.org/garden/shed"
PLANS_A_DAY = 20
AUDIENCES: dict[str, dict[str, Any]] = {
    "private": {"restricted": True},
    "open": {"restricted": False},
    "orchard": {"scope": "orchard"},
    "meadow": {"scope": "meadow"},
    "withheld": {"scope": "orchard", "restricted": True},
}
"""How the owner writes for each."""

_MARK = re.compile(r"foronly([a-z]+)")
_WORDS = (
    "river bridge coffee train sister garden rain letter market bicycle doctor window soup concert mountain budget "
    "meeting neighbour library winter apple ticket kitchen deadline holiday piano forest invoice birthday harbour "
    "walked cooked argued painted repaired planted forgot promised visited carried laughed waited borrowed finished "
    "quiet tired early bright heavy careful late warm nervous proud slow yellow distant crowded Žofie café naïve"
).split()


@dataclass(frozen=True)
class Level:
    name: str
    secret: str
    audiences: tuple[str, ...]
    """Those that it may read and write for."""


PRIVILEGED = Level("privileged", OWNER, tuple(AUDIENCES))
LEVELS = (
    PRIVILEGED,
    Level("coding", CODING, ("open",)),
    Level("orchard", ORCHARD, ("orchard",)),
    Level("meadow", MEADOW, ("meadow",)),
)


def mark(audience: str) -> str:
    return f"foronly{audience}"


def prose(chance: random.Random, sentences: int) -> str:
    return " ".join(" ".join(chance.sample(_WORDS, chance.randint(6, 14))).capitalize() + "." for _ in range(sentences))


@dataclass
class Writer:
    name: str
    level: Level
    chance: random.Random
    ledger: Ledger
    witnesses: Sequence[Client]
    """The clients of other windows."""
    sends_secret: bool = False
    client: Client = field(init=False)
    own: list[int] = field(default_factory=list)

    async def act(self) -> None:
        (action,) = self.chance.choices(list(MIX), list(MIX.values()))
        await action(self)

    async def write(self) -> None:
        audience, word = self.chance.choice(self.level.audiences), self._rare_word()
        text = self._text(audience, word, self.chance.choice((1, 2, 4, 8, 25)))
        if reply := await self._ask("diary", "write", content=text, tags=mark(audience), **self._for(audience)):
            number = _number(reply)
            self.ledger.entries[number] = [text]
            self.ledger.audiences[number], self.ledger.words[number] = audience, word
            self.own.append(number)
            await self._witness(text, "diary", "get", id=number)
            if self.chance.random() < 0.25:
                await self._witness(f"Entry #{number} ", "diary_search", "query", query=word, scope="*")

    async def update(self) -> None:
        if not self.own:
            return await self.write()
        number = self.chance.choice(self.own)
        text = self._text(self.ledger.audiences[number], self.ledger.words[number], self.chance.randint(1, 8))
        if await self._ask("diary", "update", id=number, content=text):
            self.ledger.entries[number].append(text)
            await self._witness(text, "diary", "get", id=number)
        return None

    async def plan(self) -> None:
        """All clients add to the same few plans, so that a lost update would show."""
        audience, day = self.chance.choice(self.level.audiences), self._day(1)
        line = f"{mark(audience)} {self._rare_word()}"
        where = {"restricted": False} | self._for(audience)
        if await self._ask("diary_day", "plan", date=day, content=line, append=True, **where):
            self.ledger.plans.append((day, line))
            await self._witness(line, "diary_day", "history", date=day, scope=AUDIENCES[audience].get("scope"))

    async def get(self) -> None:
        if self.ledger.entries:
            number = self.chance.choice(list(self.ledger.entries))
            hidden = self.ledger.audiences[number] not in self.level.audiences
            await self._ask("diary", "get", "not found" if hidden else None, id=number)

    async def search(self) -> None:
        """Half of the questions aim at one entry, whoever may read it."""
        aim = self.chance.choice([*self.ledger.words.values(), ""]) if self.chance.random() < 0.5 else ""
        await self._ask("diary_search", "query", query=aim or prose(self.chance, 1))

    async def context(self) -> None:
        await self._ask("diary_search", "context", query=prose(self.chance, 1))

    async def browse(self) -> None:
        await self._ask("diary_search", "list")
        await self._ask("diary_day", "view", date=self._day(1))

    async def health(self) -> None:
        if self.level is not PRIVILEGED:
            await self._ask("health", "recent", "Only the owner")
        elif self.chance.random() < 0.5:
            notes, day = self._text("private", self._rare_word(), 1), self._day(-1)
            if await self._ask("health", "log", metric="mood", value=self.chance.randint(1, 5), date=day, notes=notes):
                self.ledger.health_notes.append(notes)
        else:
            await self._ask("health", self.chance.choice(("recent", "forecast", "insights")))
            await self._ask("health", "query", query="bad sleep")

    async def remember(self) -> None:
        audience = self.chance.choice(self.level.audiences)
        text = self._text(audience, self._rare_word(), 2)
        reply = await self._ask("memory", "save", content=text, type="note", workspace=WORKSPACE, **self._for(audience))
        if reply and " is saved" in reply:
            self.ledger.memories[_number(reply)] = text
            await self._witness(text, "memory_search", "get", id=_number(reply))

    async def recollect(self) -> None:
        action = self.chance.choice(("search", "compile"))
        await self._ask("memory_search", action, query=prose(self.chance, 1), workspace=WORKSPACE)

    async def _ask(self, tool: str, action: str, refusal: str | None = None, /, **arguments: Any) -> str | None:
        secret = self.level.secret if self.sends_secret else None
        failed, reply = await self._call(self.client, tool, action, secret=secret, **arguments)
        shown = set(_MARK.findall(reply)) & set(AUDIENCES)
        shown |= {self.ledger.audiences[number] for number in entry_ids(reply) if number in self.ledger.audiences}
        if self.level is not PRIVILEGED:
            self.ledger.counts["marked replies to lesser callers"] += bool(shown)
        if wrong := shown - set(self.level.audiences):
            self.ledger.leaks.append(f"{tool} {action} showed {', '.join(sorted(wrong))} text to {self.level.name}")
        if failed != bool(refusal) or (refusal or "") not in reply:
            self.ledger.errors.append(f"{self.name}, {tool} {action}: {reply[:200]!r}")
        return None if failed else reply

    async def _witness(self, expected: str, tool: str, action: str, /, **arguments: Any) -> None:
        _, reply = await self._call(self.chance.choice(self.witnesses), tool, action, secret=OWNER, **arguments)
        self.ledger.counts["witnessed"] += 1
        if expected not in reply:
            self.ledger.unseen.append(f"{tool} {action} after a write by {self.name}: {reply[:200]!r}")

    async def _call(self, client: Client, tool: str, action: str, /, **arguments: Any) -> tuple[bool, str]:
        began = time.monotonic()
        result = await client.call_tool(tool, {"action": action, **arguments})
        self.ledger.seconds[f"{tool} {action}"].append(time.monotonic() - began)
        return result.is_error, result.content[0].text

    def _for(self, audience: str) -> dict[str, Any]:
        return AUDIENCES[audience] if self.level is PRIVILEGED else {}

    def _text(self, audience: str, word: str, sentences: int) -> str:
        return f"{mark(audience)} {word} {prose(self.chance, sentences)}"

    def _rare_word(self) -> str:
        return "".join(self.chance.choices("bcdfghklmnprtvz", k=12))

    def _day(self, direction: int) -> str:
        """Among few days at first, so that writers meet, and then ever more, so that a plan stays short."""
        away = self.chance.randint(1, 1 + len(self.ledger.plans) // PLANS_A_DAY)
        return str(datetime.now(UTC).date() + timedelta(direction * away))


MIX: dict[Callable[[Writer], Awaitable[None]], int] = {
    Writer.write: 22,
    Writer.update: 10,
    Writer.plan: 8,
    Writer.get: 12,
    Writer.search: 15,
    Writer.context: 8,
    Writer.browse: 5,
    Writer.health: 8,
    Writer.remember: 6,
    Writer.recollect: 6,
}


def _number(reply: str) -> int:
    return int(re.findall(r"#(\d+)", reply)[0])
