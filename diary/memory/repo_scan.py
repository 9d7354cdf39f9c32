"""What a repo says about itself: its package manager, its commands and its written rules.

A scan covers the root and up to four subprojects, reads 256 KiB of a file, and keeps 150 findings at most.
"""

import os
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from diary.memory.capture import statements
from diary.memory.capture.statements import LONGEST_STATEMENT
from diary.memory.language import vocabulary
from diary.memory.language.czech import NEGATED
from diary.memory.language.vocabulary import subjects
from diary.memory.masking import mask
from diary.memory.repo_commands import Command, Tree, commands

_FOR_AGENTS = (
    "CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md", "GEMINI.md", ".github/copilot-instructions.md", ".cursorrules",
    ".windsurfrules",
)  # fmt: skip
_RULE_FOLDERS = (".cursor/rules", ".github/instructions", ".claude/rules", ".windsurf/rules")
_FOR_PEOPLE = tuple(
    f"{at}CONTRIBUTING{kind}" for at in ("", ".github/", "docs/") for kind in (".md", ".rst", ".txt", "")
)
_MOST_FILES = 20
_MOST_SENTENCES = 500
MOST_FROM_AGENT_FILE = 60
MOST_FROM_CONTRIBUTING = 10

_ITEM = re.compile(r"(?:[-*+•]|\d{1,2}[.)]|#\.)\s+(?:\[[ xX]\] )?")
_LABEL = re.compile(r"[^\W\d][\w /&-]{1,30}: ")
# Over a list, these turn its items into what must not be done. "Do's and don'ts" heads both kinds.
_FORBIDDING = re.compile(
    r"(?i)(?!.*\bdo['’]?s? (?:and|&|/))(?!.*forget)(?:.*\b(?:don['’]?ts?|not|never|avoid|forbidden|prohibited|banned"
    r"|disallowed|anti-?patterns?|mistakes|bad|nikdy|nedělej|zakázáno)\b|\W*[❌🚫])"
)
_FORBIDS = re.compile(r"(?i)\W*(?:don['’]?t|do not|never|no|avoid|nikdy|žádn\w+)\b")
# Under the first kind of heading every item is a rule, whatever its grammar. Under the second, few are.
_OF_RULES = re.compile(r"(?i)\b(?:style|conventions?|rules|standards|guidelines|konvence|pravidla)\b")
_OF_FACTS = re.compile(r"(?i)\b(?:architecture|overview|structure|layout|stack|about|features)\b")
_OCCASION = re.compile(r"(?i)(?:when|whenever|if|before|after|for|in|když|před)\b")
# Contributors are also told how to behave and how to use the forge, which is nothing to an agent at work.
_ABOUT_COMMUNITY = re.compile(
    r"(?i)\b(?:issues?|fork|clone|conduct|licen[cs]e|cla|e-?mail|discord|slack|forum|questions?|report\w*|welcome"
    r"|thanks?|maintainers?|hesitate|discuss\w*|github|following|below|above)\b"
)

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


@dataclass
class _Block:
    line: int
    text: str
    listed: bool
    heading: str
    # The list item that this one is nested in, if that ends in a colon.
    parent: str = ""


@dataclass(frozen=True)
class Finding:
    # The same at the next scan: a command's names its job, and a rule's is made from its words.
    key: str
    type: str  # command or rule
    text: str
    evidence: str


def scan(folder: str | Path) -> tuple[list[Finding], list[str]]:
    """Return a repo's findings, and a sentence on each manifest that could not be parsed."""
    tree = Tree(Path(os.path.realpath(folder)))
    found = list(commands(tree))
    mixed = len({command.ecosystem for command in found if not command.folder} - {""}) > 1
    findings = {finding.key: finding for finding in (_worded(command, mixed) for command in found)}
    for rule in _rules(tree):
        findings.setdefault(rule.key, rule)
        if len(findings) >= MOST_FINDINGS:
            break
    skipped = [mask(f"Skipped {file}, which cannot be parsed: {why}.") for file, why in tree.unreadable.items()]
    return list(findings.values()), skipped


def _rules(tree: Tree) -> Iterator[Finding]:
    in_folders = [
        f"{folder}/{name}"
        for folder in _RULE_FOLDERS
        for name in tree.names(folder)
        if name.endswith((".md", ".mdc")) and name not in ("recall.md", "recall.mdc")
    ]
    for file in (*_FOR_AGENTS, *in_folders[:_MOST_FILES]):
        found = list(_in_file(tree, file, for_agents=True))
        # Of too many, the short ones are kept: they are the rules, and the long ones their discussion.
        kept = set(sorted(found, key=lambda rule: len(rule.text))[:MOST_FROM_AGENT_FILE])
        yield from (rule for rule in found if rule in kept)
    if contributing := tree.first(*_FOR_PEOPLE):
        yield from islice(_in_file(tree, contributing, for_agents=False), MOST_FROM_CONTRIBUTING)


def _in_file(tree: Tree, file: str, for_agents: bool) -> Iterator[Finding]:
    text = mask(tree.text(file))
    front = re.match(r"(?s)--- *\n(.{0,2000}?)\n--- *\n", text)
    globs = front and re.search(r"(?m)^(?:globs|applyTo):[ \[\"']*([^\n\]]{1,80})", front[1])
    paths = re.sub("[\"']", "", globs[1]).strip() if globs else ""
    limit = f" (for {paths})" if paths.strip("*/") else ""
    text = "\n" * front[0].count("\n") + text[front.end() :] if front else text
    candidates = (
        (block, said) for block in _blocks(text, wrapped=not file.endswith("rules")) for said in _statements(block)
    )
    for block, said in islice(candidates, _MOST_SENTENCES):
        if rule := _as_rule(said, block, for_agents):
            digest = zlib.crc32((rule + limit).casefold().rstrip(".").encode())
            yield Finding(f"rule:{digest:08x}", "rule", rule + limit, f"{file}:{block.line}")


def _as_rule(said: str, block: _Block, for_agents: bool) -> str:
    """Return a statement as a rule, with its heading where that changes its meaning. Empty if it is no rule."""
    leads = [_plain(lead).strip(":* ") for lead in (block.heading, block.parent) if lead and block.listed]
    if not _FORBIDS.match(said) and (
        forbidding := [at for at, lead in enumerate(leads) if _FORBIDDING.match(lead[:200])]
    ):
        # Under a long heading that only has a "not" in it, an item may be meant either way.
        sure = for_agents and len(leads[forbidding[0]]) <= 60
        return ": ".join([*leads[forbidding[0] :], said]) if sure else ""
    if not _is_rule(said, block, for_agents):
        return ""
    return f"{leads[-1]}: {said}" if leads and _OCCASION.match(leads[-1]) and len(leads[-1]) <= 80 else said


def _blocks(text: str, wrapped: bool) -> list[_Block]:
    """Split text into paragraphs and list items, without headings, code, tables, comments and Recall's own block."""
    blocks: list[_Block] = []
    heading, closer, is_open = "", "", False
    section, parent, parent_indent = "", "", 0
    for number, raw in enumerate(text.splitlines(), 1):
        line = raw.strip().lstrip("> ")
        was_open, is_open = is_open, False
        if closer:
            closer = "" if closer in line else closer
        elif "<!-- recall:begin" in line:
            closer = "" if "<!-- recall:end -->" in line else "<!-- recall:end -->"
        elif line.startswith("<!--"):
            closer = "" if "-->" in line else "-->"
        elif line.startswith(("```", "~~~")):
            closer = line[:3] if line.count(line[:3]) == 1 else ""
        elif item := _ITEM.match(line):
            indent = len(raw) - len(raw.lstrip())
            parent = parent if indent > parent_indent else ""
            blocks.append(_Block(number, line[item.end() :], True, heading, parent))
            if not parent and line.rstrip("*").endswith(":"):
                parent, parent_indent = blocks[-1].text, indent
            is_open = wrapped
        elif line.startswith("#") or (line.startswith("**") and line.rstrip(":").endswith("**") and len(line) < 25):
            section = heading = line.strip("#* ")
            parent = ""
        elif len(line) > 2 and not line.strip("=-~^"):
            section = heading = blocks.pop().text if was_open and not blocks[-1].listed else section
        elif not line or line.startswith(("|", "<", ".. ", "$ ", "![", "[!", "@")):
            continue
        elif was_open and len(blocks[-1].text) < 5000:
            blocks[-1].text += f" {line}"
            heading = blocks[-1].text if line.endswith(":") and not blocks[-1].listed else heading
            is_open = True
        elif not raw.startswith(("    ", "\t")):
            heading, parent = line if line.rstrip("*").endswith(":") else section, ""
            blocks.append(_Block(number, line, False, heading))
            is_open = wrapped
    return blocks


def _plain(text: str) -> str:
    text = re.sub(r"\[([^\[\]]{1,200})\](?:\([^()]{0,300}\)|\[[^\[\]]{0,60}\])", r"\1", text[:5000])
    text = re.sub(r"(`[^`]*`)|\*\*", lambda found: found[1] or "", text.replace("``", "`"))
    return " ".join(text.split())


def _statements(block: _Block) -> Iterator[str]:
    """Split a block into sentences. A short list item stays whole, as one rule with its reason."""
    text = _plain(block.text)
    parts = [text] if block.listed and len(text) <= 240 else [sentence.text for sentence in statements.split(text)]
    for part in parts:
        if len(part) <= LONGEST_STATEMENT and not part.endswith((":", "?")):
            yield part


def _is_rule(text: str, block: _Block, for_agents: bool) -> bool:
    label = _LABEL.match(text)
    body = text[label.end() :] if label else text
    words = vocabulary.unpunctuated(vocabulary.split_words(body))
    language = vocabulary.language_of(words)
    core = vocabulary.core(words, language)
    telling = len(words) > 2 or any(word in vocabulary.rival_groups() for word in words)
    if for_agents and block.listed and telling and _OF_RULES.search(block.heading) and not body.startswith("`"):
        return True
    if len(core) < 2 or language.pointing.at(core):
        return False
    # "`make test` - run the tests" and "Build: `make`" are reference, not rules.
    if body.startswith("`") and not language.modal.within(words) and not language.always.within(words):
        return False
    # A rule says so early. Deep in a long sentence, "must" and "never" mostly describe.
    firm = any(cues.within(words[:12]) for cues in (language.modal, language.always, language.never, language.dont))
    firm = firm or not NEGATED.keys().isdisjoint(words) or bool(language.shunning.at(core)) or core[0] == "no"
    if not for_agents:
        stated = firm or language.occasions.within(words) or core[:2] == ["make", "sure"] or language.choosing.at(core)
        about_work = subjects(body) or "code" in words
        return bool(stated and about_work) and not (_ABOUT_COMMUNITY.search(text) or language.hedges.within(words))
    ordered = core[0] in language.verbs and len(core) > 2 - block.listed and not language.finite.intersection(core[1:3])
    # "Build system" and "Test files" begin with a noun.
    ordered = ordered and (len(core) > 3 or core[0] not in ("build", "test", "type", "format", "lint", "git", "import"))
    # So does "Store layer wraps Postgres".
    if _OF_FACTS.search(block.heading) and any(re.fullmatch(r"[a-z]+[^su]s", word) for word in core[1:3]):
        ordered = ordered and (core[1] in language.common or bool(language.choosing.at(core)) or core[0] == "keep")
    return firm or ordered or statements.is_order(body)


def _worded(command: Command, mixed: bool) -> Finding:
    language = f"{command.ecosystem.title()} " if mixed and command.ecosystem and not command.folder else ""
    where = f" in {command.folder}/" if command.folder else ""
    text = _WORDING[command.job].format(run=command.run, language=language, where=where)
    key = ":".join(filter(None, (command.job, command.ecosystem, command.folder)))
    return Finding(key, "rule" if command.job == "packages" else "command", mask(text), command.evidence)
