"""What the clients of a load run were told was stored, and what went wrong."""

from collections import Counter, defaultdict
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.stress import audit
from diary.store import sqlite3


@dataclass
class Ledger:
    entries: dict[int, list[str]] = field(default_factory=dict)
    """Each one's versions, oldest first."""
    audiences: dict[int, str] = field(default_factory=dict)
    words: dict[int, str] = field(default_factory=dict)
    """A word that only this entry has."""
    plans: list[tuple[str, str]] = field(default_factory=list)
    """A day, and a line that was added to one of its plans."""
    memories: dict[int, str] = field(default_factory=dict)
    health_notes: list[str] = field(default_factory=list)
    imported: list[str] = field(default_factory=list)
    steps: int = 0
    """Today's, as the last hourly job was given them."""

    seconds: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    """Of each call, by its kind."""
    counts: Counter[str] = field(default_factory=Counter)
    errors: list[str] = field(default_factory=list)
    unseen: list[str] = field(default_factory=list)
    leaks: list[str] = field(default_factory=list)

    @property
    def acknowledged(self) -> int:
        others = self.plans, self.memories, self.health_notes, self.imported
        return sum(map(len, self.entries.values())) + sum(map(len, others))

    def lost(self, database: Path) -> list[str]:
        """Each acknowledged write that the file does not hold exactly, and once."""
        with closing(sqlite3.connect(database)) as db:
            versions = defaultdict(list)
            for number, text in audit.revisions(db):
                versions[number].append(text)
            for number, text in db.execute("SELECT id, content FROM entries"):
                versions[number].append(text)
            current = db.execute("SELECT day, text FROM day_notes WHERE kind = 'plan' AND replaced_at IS NULL")
            plans = Counter((day, line) for day, text in current for line in text.split("\n"))
            memories = dict(db.execute("SELECT id, text FROM memories"))
            notes = Counter(text for (text,) in db.execute("SELECT notes FROM health_logs"))
            steps = db.execute("SELECT value FROM health_values WHERE metric = 'steps' ORDER BY day DESC").fetchone()
        imported = Counter(texts[0] for number, texts in versions.items() if number not in self.entries)
        return [
            *(f"entry #{number}" for number, texts in self.entries.items() if versions[number] != texts),
            *(f"a plan for {day}" for day, line in self.plans if plans[day, line] != 1),
            *(f"memory #{number}" for number, text in self.memories.items() if memories.get(number) != text),
            *("a health log" for text in self.health_notes if notes[text] != 1),
            *("an imported entry" for text in self.imported if imported[text] != 1),
            *(["the last sync's steps"] if steps != (self.steps,) else []),
        ]
