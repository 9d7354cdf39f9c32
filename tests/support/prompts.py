"""The labelled prompts in tests/fixtures/prompts, and how capture does on them."""

from dataclasses import dataclass
from pathlib import Path

from diary.memory.capture.statements import in_prompt

FOLDER = Path(__file__).parent.parent / "fixtures" / "prompts"


@dataclass(frozen=True)
class Score:
    found: list[str]
    missed: list[str]
    false: list[str]
    passed_over: list[str]

    @property
    def precision(self):
        return len(self.found) / max(len(self.found) + len(self.false), 1)

    @property
    def recall(self):
        return len(self.found) / max(len(self.found) + len(self.missed), 1)


def labelled(file):
    lines = [line for line in file.read_text(encoding="utf-8").splitlines() if line.startswith(("+ ", "- "))]
    return [(line[2:].replace("\\n", "\n"), line[0] == "+") for line in lines]


def score(prompts):
    result = Score([], [], [], [])
    for prompt, is_rule in prompts:
        if in_prompt(prompt):
            (result.found if is_rule else result.false).append(prompt)
        else:
            (result.missed if is_rule else result.passed_over).append(prompt)
    return result
