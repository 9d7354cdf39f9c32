"""Short texts that the tools, commands and hooks share: what became of a memory, and the guidance for agents."""

from collections.abc import Sequence

from diary.memory.reconciling import Settled
from diary.memory.record import ACTIVE, CANDIDATE, Memory
from diary.words import one_line

HEADING = "# Recall memory: what earlier sessions learned"
"""Every context pack starts with this, so that one can be recognised in a transcript."""

# Both the server's instructions for a coding agent and the block in its rules file.
GUIDANCE = """Recall keeps what you learn from one session to the next.

- If no notes from Recall came with this session, begin with `memory_search` action=compile.
- Before work in an area that is new to you, or when a convention is unclear, call `memory_search` with the topic.
- When the user sets a rule that is meant to last, call `memory` action=correct, in words that stand alone.
- Save a decision, or a fact that was hard to find, with `memory`.
- Do not save secrets, one-off orders, passing details, or what the repository already says."""


def place(memory: Memory) -> str:
    return f"in {one_line(memory.workspace, 120)}" if memory.workspace else "in every workspace"


def of(settled: Settled, *, by_tool: bool = True) -> str:
    """Say in one line what became of a memory. One that it superseded is only named, lest its words reach an agent."""
    memory = settled.memory
    name = f'Memory #{memory.id} "{one_line(memory.text, 160)}"'
    if settled.outcome == "rejected":
        return (
            f"{name} was rejected, and stays so. The user can apply it after all: {_how_to('confirm', memory, False)}."
        )
    if memory.status != ACTIVE:
        why = (
            "It is destructive, so it applies only once the user confirms it"
            if memory.destructive
            else "It applies once other agent sessions repeat it, or the user confirms it"
        )
        return f"{name} is a candidate {place(memory)}. {why}: {_how_to('confirm', memory, by_tool)}."
    if settled.outcome == "known" and not settled.superseded:
        return f"{name} is already known, and applies {place(memory)}."
    saved = "now applies" if settled.outcome != "added" else "is saved, and applies"
    return f"{name} {saved} {place(memory)}.{superseding(settled)} To undo: {_how_to('reject', memory, by_tool)}."


def as_json(settled: Settled) -> dict[str, object]:
    superseded = [old.id for old in settled.superseded]
    return settled.memory.as_json() | {"outcome": settled.outcome, "superseded": superseded, "notice": of(settled)}


def superseding(settled: Settled) -> str:
    """Say what it superseded and brought back, with a leading space. Empty if it did neither."""
    gone = ", ".join(f"#{old.id}" for old in settled.superseded)
    back = ", ".join(f"#{old.id}" for old in settled.reinstated if old.status == ACTIVE)
    return (f" It supersedes {gone}." if gone else "") + (f" Active again: {back}." if back else "")


def linked(memory_id: int, relation: str, target: Memory) -> str:
    if relation == "supersedes" and target.status in (ACTIVE, CANDIDATE):
        return (
            f"Memory #{target.id} stays in force for the readers and workspaces that do not get #{memory_id}. "
            f"To switch it off, open #{memory_id} to them, or reject #{target.id}."
        )
    return f"Memory #{memory_id} {relation} #{target.id}."


def briefly(settled: Settled) -> str:
    """Describe one memory of a batch in a short line."""
    memory = settled.memory
    state = {"known": "already known", "rejected": "rejected before"}.get(settled.outcome, memory.status)
    return f"Memory #{memory.id} ({memory.type}, {state}): {one_line(memory.text, 50)}{superseding(settled)}"


def changed(settled: Settled, verb: str) -> str:
    memory = settled.memory
    waits = f" It applies once confirmed: {_how_to('confirm', memory)}." if memory.status == CANDIDATE else ""
    return f"Memory #{memory.id} {verb} ({'; '.join(memory.marks())}).{superseding(settled)}{waits}"


def rejected(memory: Memory, reinstated: Sequence[Memory]) -> str:
    back = "".join(f' Memory #{old.id} "{one_line(old.text, 160)}" is {old.status} again.' for old in reinstated[:20])
    return f"Memory #{memory.id} is rejected, and will not be learned again.{back}"


def summarized(memory: Memory) -> str:
    return f"Memory #{memory.id} is the session's summary {place(memory)}."


def promoted(settled: Settled) -> str:
    return of(settled) + (" It is restricted, like its agent session." if settled.memory.audience.restricted else "")


def confidence(memory: Memory) -> str:
    demoted = " It is a candidate, and is not injected." if memory.status == CANDIDATE else ""
    return f"Memory #{memory.id} has confidence {memory.confidence:.2f}.{demoted}"


def _how_to(action: str, memory: Memory, by_tool: bool = True) -> str:
    tool = f", or the memory tool with action={action} id={memory.id}"
    return f"`recall memory {action} {memory.id}`{tool if by_tool else ''}"
