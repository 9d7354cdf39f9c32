"""Retrieval cases for `recall memory eval`: what the pack for a prompt must and must not say."""

from dataclasses import dataclass

from diary.access.caller import Caller
from diary.agent_context.packs import BUDGET, compile_pack
from diary.errors import BadInput
from diary.home import Home
from diary.memory import drafts
from diary.words import fold


class Case(drafts.Payload):
    name: str = ""
    workspace: str | None = None
    query: str = ""
    budget: int = BUDGET
    all_of: tuple[str, ...] = ()
    any_of: tuple[str, ...] = ()
    none_of: tuple[str, ...] = ()
    empty: bool = False


@dataclass(frozen=True)
class Result:
    name: str
    faults: list[str]
    rank: int | None
    """Of the first memory with a wanted text: 0 if there is none, and None if the case wants none."""


def cases(text: str, what: str) -> list[Case]:
    values = list(drafts.items(text, what))
    if len(values) == 1 and isinstance(values[0], dict) and isinstance(values[0].get("cases"), list):
        values = values[0]["cases"]
    found = [drafts.checked(Case, value, f"Case {number}") for number, value in enumerate(values, 1)]
    if not found:
        raise BadInput(f"{what} has no cases.")
    for number, case in enumerate(found, 1):
        if not (case.all_of or case.any_of or case.none_of or case.empty):
            raise BadInput(f"Case {number} cannot fail. Give it all_of, any_of, none_of or empty.")
    return found


def run(home: Home, caller: Caller, case: Case, workspace: str | None) -> Result:
    pack = compile_pack(home, caller, workspace, case.query, case.budget, counts_as_use=False)
    texts = [fold(memory.text) for memory in pack.memories]

    def rank(wanted: str) -> int:
        return next((at for at, text in enumerate(texts, 1) if fold(wanted) in text), 0)

    faults = [f"lacks {text!r}" for text in case.all_of if not rank(text)]
    faults += [f"has {text!r}" for text in case.none_of if rank(text)]
    if case.any_of and not any(map(rank, case.any_of)):
        faults.append(f"lacks each of {', '.join(map(repr, case.any_of))}")
    if case.empty and texts:
        faults.append("is not empty")
    wanted = [*case.all_of, *case.any_of]
    first = min(filter(None, map(rank, wanted)), default=0) if wanted else None
    return Result(case.name or case.query or "(the workspace's pack)", faults, first)


def mean_reciprocal_rank(results: list[Result]) -> float | None:
    ranks = [result.rank for result in results if result.rank is not None]
    return round(sum(1 / rank for rank in ranks if rank) / len(ranks), 3) if ranks else None
