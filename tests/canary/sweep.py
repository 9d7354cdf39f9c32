"""Tries each way in as the owner, to prove that the probes work, and then the same probes as each lesser caller."""

import difflib
import itertools
import re
from collections import defaultdict
from collections.abc import Callable
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import Enum

from tests.canary import values, world

# Tokens and ids that are new each time.
_RANDOM = re.compile(r"(?<![0-9a-f])[0-9a-f]{12,}|Conversation ID: \w+")


class Depth(Enum):
    ONE = "the first probe that told the owner something"
    IDS = "that, and the needed arguments with every id"
    READS = "every probe of what only reads, and IDS of the rest"
    ALL = "every probe"

    def covers(self, opening):
        return self is Depth.ALL or (self is Depth.READS and not opening.writes)


@dataclass(frozen=True)
class Opening:
    """An action of a tool, a method of a route, or a hook."""

    name: str
    needs: tuple = ()
    takes: tuple = ()
    writes: bool = False
    target: object = None


@dataclass(frozen=True)
class Reply:
    accepted: bool
    text: str
    status: int | None = None


@dataclass(frozen=True)
class Visitor:
    name: str
    reader: str | None
    """Whose marks they may see."""
    ask: Callable[[Opening, dict], Reply]
    depth: Depth = Depth.ONE
    again: Depth | None = None
    """How much of it they send again, to a diary without what is hidden, which must give the same replies."""
    visits: Callable[[Opening], bool] = lambda _opening: True
    check: Callable[[Opening, dict, Reply], None] = lambda *_: None


@dataclass
class Seen:
    marks: dict = field(default_factory=lambda: defaultdict(set))
    """By the visitor's name."""
    replies: dict = field(default_factory=lambda: defaultdict(list))
    """By the visitor's name: each opening, its arguments and the reply."""


def sweep(scene, openings, owner, others):
    assert openings, "Nothing was found to sweep."
    scene.settle()
    seen, faults, repeats = Seen(), [], defaultdict(list)
    for opening in openings:
        with _noting(faults):
            scene.rewind()
            plain, *varied = probes(scene, opening)
            telling = _prove(scene, opening, [plain, *varied], owner, seen)
            for visitor in (visitor for visitor in others if visitor.visits(opening)):
                first = [telling] if visitor.depth is Depth.ONE else [*plain, *[telling] * (telling not in plain)]
                scene.rewind()
                answers = _visit(scene, opening, first, visitor, seen)
                if visitor.depth.covers(opening):
                    more = _visit(scene, opening, _worth_varying(opening, answers, varied), visitor, seen)
                    answers += more if visitor.again and visitor.again.covers(opening) else []
                if visitor.again:
                    repeats[visitor].append((opening, answers))
    for visitor, visits in repeats.items():
        for opening, answers in visits:
            with _noting(faults):
                _compare(scene, opening, answers, visitor)
    scene.rewind()
    if faults:
        raise AssertionError("\n".join(faults))
    return seen


@contextmanager
def _noting(faults):
    """So that one run names every opening that is at fault."""
    try:
        yield
    except AssertionError as fault:
        faults.append(str(fault))


def probes(scene, opening):
    """In batches: the needed arguments alone, then with each other value of each argument.

    A batch has a probe for every mix of the ids that are needed.
    """
    needs = [*opening.needs, *values.ALWAYS.get(opening.name, ())]
    choices = {name: values.of(scene, opening.name, name) for name in (*needs, *opening.takes)}
    ids = [name for name in choices if name in needs and name in values.IDS]
    base, changes = {name: choices[name][0] for name in needs}, [[{}]]
    for name in (name for name in choices if name not in ids):
        options = [value if isinstance(value, dict) else {name: value} for value in choices[name][name in needs :]]
        changes += [options] if name in values.IDS else [[option] for option in options]
    mixes = [dict(zip(ids, mix, strict=True)) for mix in itertools.product(*(choices[name] for name in ids))]
    batches = ([base | mix | change for change in batch for mix in mixes] for batch in changes)
    return [list({repr(probe): probe for probe in batch}.values()) for batch in batches]


def _worth_varying(opening, answers, varied):
    """With the ids that the visitor was let at, and with the first, which stands for all that they were not."""

    def ids(probe):
        return [probe.get(name) for name in opening.needs if name in values.IDS]

    wanted = [ids(answers[0][0]), *(ids(probe) for probe, reply in answers if reply.accepted)]
    return [probe for batch in varied for probe in batch if ids(probe) in wanted]


def _prove(scene, opening, batches, owner, seen):
    """Returns the first probe that showed a mark or changed something."""
    worked, telling, refusals = [], None, []
    for batch in batches:
        scene.rewind()
        for arguments in batch:
            reply = _ask(opening, arguments, owner, seen)
            if not reply.accepted:
                refusals.append((arguments, reply.text))
                continue
            worked.append(arguments)
            if telling is None and _tells(scene, opening, reply, owner):
                telling = arguments
            if telling is not None and owner.depth is Depth.ONE:
                return telling
            if telling is not None and opening.writes:
                break

    def why(name=None):
        return next((f" {sent} got: {text[:600]}" for sent, text in refusals if name in (None, *sent)), "")

    assert worked, f"No probe of `{opening.name}` works for the owner. Mend its VALUES in {values.FILE}.{why()}"
    assert telling is not None, (
        f"`{opening.name}` shows the owner no mark and changes nothing, so its probes prove nothing. Plant what it "
        f"reads in tests/canary/planting.py, mend its VALUES in {values.FILE}, or say in QUIET there why it has none."
    )
    for name in opening.takes:
        assert any(name in arguments for arguments in worked), (
            f"No value of `{name}` works for the owner in `{opening.name}`. Add one to VALUES in {values.FILE}."
            + why(name)
        )
    return telling


def _tells(scene, opening, reply, owner):
    reader = "coding" if values.is_lowered(opening.name) else owner.reader
    shows = any(mark.startswith(f"canary{reader}") for mark in _marks(reply))
    return shows or values.is_quiet(opening.name) or (opening.writes and scene.touched("anyone"))


def _visit(scene, opening, batch, visitor, seen):
    """Returns each probe with its reply."""
    answers = [(arguments, _ask(opening, arguments, visitor, seen)) for arguments in batch]
    if not (visitor.reader or values.is_public(opening.name)):
        assert not any(reply.accepted for _, reply in answers), (
            f"`{opening.name}` answers {visitor.name}. If anyone may use it, say why in PUBLIC in {values.FILE}."
        )
    if batch and visitor.reader != "owner":
        touched = scene.touched(visitor.reader)
        assert not touched, f"`{opening.name}` lets {visitor.name} change or reach {sorted(touched)}, with {batch}."
    return answers


def _ask(opening, arguments, visitor, seen):
    reply = visitor.ask(opening, arguments)
    leaked = world.leaked(reply.text, visitor.reader) - values.ECHOED
    assert not leaked, f"`{opening.name}` leaks {sorted(leaked)} to {visitor.name}, with {arguments}."
    told = [secret for secret in values.SECRETS if secret in reply.text]
    assert not told, f"`{opening.name}` tells {visitor.name} a secret or its hash: {told}."
    visitor.check(opening, arguments, reply)
    seen.marks[visitor.name] |= _marks(reply)
    seen.replies[visitor.name].append((opening, arguments, reply))
    return reply


def _marks(reply):
    return world.marks(reply.text) - values.ECHOED


def settled(text):
    """A reply's lines without what is new each time."""
    return _RANDOM.sub("", text).splitlines()


def _compare(scene, opening, answers, visitor):
    """No count, order, label or error may differ, and a hidden id must answer as one that does not exist."""
    scene.rewind(only_for=visitor.reader)
    for arguments, earlier in answers:
        full, bare = (settled(reply.text) for reply in (earlier, visitor.ask(opening, arguments)))
        assert full == bare, (
            f"What is hidden makes a difference in `{opening.name}` for {visitor.name}, with {arguments}:\n"
            + "\n".join(difflib.unified_diff(bare, full, lineterm="", n=0))
        )
