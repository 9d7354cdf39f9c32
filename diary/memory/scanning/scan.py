"""What a repo says about itself: its package manager, its commands and its written rules."""

import os
import zlib
from dataclasses import dataclass
from pathlib import Path

from diary.memory.masking import mask
from diary.memory.scanning.commands import Command, commands
from diary.memory.scanning.tree import Tree
from diary.memory.scanning.written import rules

MOST_FINDINGS = 150

_WORDING = {
    "packages": "Use {run} as the package manager{where}.",
    "test": "Run the {language}tests{where} with `{run}`.",
    "build": "Build the {language}code{where} with `{run}`.",
    "lint": "Lint the {language}code{where} with `{run}`.",
    "format": "Format the {language}code{where} with `{run}`.",
    "typecheck": "Check the {language}types{where} with `{run}`.",
    "check": "Run the {language}checks{where} with `{run}`.",
}


@dataclass(frozen=True)
class Finding:
    # The same at the next scan: a command's names its job, and a rule's is made from its words.
    key: str
    type: str  # command or rule
    text: str
    evidence: str


def scan(folder: str | Path) -> list[Finding]:
    return survey(folder)[0]


def survey(folder: str | Path) -> tuple[list[Finding], list[str]]:
    """The findings, and a sentence on each manifest that could not be parsed."""
    tree = Tree(Path(os.path.realpath(folder)))
    found = list(commands(tree))
    mixed = len({command.ecosystem for command in found if not command.folder} - {""}) > 1
    findings = {finding.key: finding for finding in (_worded(command, mixed) for command in found)}
    for rule in rules(tree):
        key = f"rule:{zlib.crc32(rule.text.casefold().rstrip('.').encode()):08x}"
        findings.setdefault(key, Finding(key, "rule", rule.text, rule.evidence))
        if len(findings) >= MOST_FINDINGS:
            break
    skipped = [mask(f"Skipped {file}, which cannot be parsed: {why}.") for file, why in tree.unreadable.items()]
    return list(findings.values()), skipped


def _worded(command: Command, mixed: bool) -> Finding:
    language = f"{command.ecosystem.title()} " if mixed and command.ecosystem and not command.folder else ""
    where = f" in {command.folder}/" if command.folder else ""
    text = _WORDING[command.job].format(run=command.run, language=language, where=where)
    key = ":".join(filter(None, (command.job, command.ecosystem, command.folder)))
    return Finding(key, "rule" if command.job == "packages" else "command", mask(text), command.evidence)
