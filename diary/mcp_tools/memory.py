"""`memory`: teaching and tending the coding memory."""

from collections.abc import Callable, Sequence
from typing import TypedDict, Unpack

from diary.agent_context import packs
from diary.backup import upkeep as daily_upkeep
from diary.errors import BadInput, Refused, StoreError
from diary.journal import wording
from diary.mcp_tools.toolkit import Call, Param, Tool
from diary.memory import drafts, learning, memories, notices, places, portable, repos, tasks
from diary.memory import wording as memory_wording
from diary.memory.drafts import Draft, Origin
from diary.memory.masking import mask
from diary.memory.reconciling import Settled
from diary.memory.record import RELATIONS, TYPES, Memory
from diary.transcripts import review as review_queue
from diary.words import counted

# A client gives up on a call long before the database would.
QUEUE_AFTER_SECONDS = 5.0


class Filing(TypedDict, total=False):
    """Where a new memory belongs, and who may read it."""

    workspace: str
    session: str
    restricted: bool
    scope: str


def save(
    call: Call,
    content: str,
    type: str = "",
    importance: int = 0,
    tags: str = "",
    evidence: str = "",
    **filing: Unpack[Filing],
) -> str:
    draft = Draft(content, type, tags, importance or None, evidence)
    return _one(memories.store(call.home, call.caller, [draft], _origin(call, "tool", filing))[0])


def batch(call: Call, content: str, **filing: Unpack[Filing]) -> str:
    many = drafts.from_items(drafts.items(content, "content"))
    return _several(memories.store(call.home, call.caller, many, _origin(call, "tool", filing)))


def correct(call: Call, content: str, tags: str = "", evidence: str = "", **filing: Unpack[Filing]) -> str:
    origin = _origin(call, learning.CORRECTION, filing)
    # A queued rule would get the hook's readers, and not those that were asked for.
    queue = None if origin.scope or origin.restricted else call.queue
    wait = QUEUE_AFTER_SECONDS if queue else None
    try:
        return _one(learning.correct(call.home, call.caller, content, origin, tags, evidence, wait))
    except StoreError as error:
        if not queue or isinstance(error, Refused):
            raise
    correction = {"tags": mask(tags), "evidence": mask(evidence)}
    queue(mask(content), {"workspace": origin.workspace, "session": origin.session, "correction": correction})
    return (
        "The database takes no writing at the moment, so the correction is queued. Recall's next hook saves it. "
        "If you run without hooks, send it again later."
    )


def review(call: Call, content: str, tags: str = "", evidence: str = "", **filing: Unpack[Filing]) -> str:
    origin = _origin(call, learning.REVIEW, filing)
    return _one(learning.correct(call.home, call.caller, content, origin, tags, evidence))


def decide(
    call: Call,
    content: str,
    reasons: str = "",
    alternatives: str = "",
    importance: int = 0,
    tags: str = "",
    evidence: str = "",
    **filing: Unpack[Filing],
) -> str:
    decision = memories.decision(content, reasons, alternatives)
    return save(call, decision, "decision", importance, tags, evidence, **filing)


def extract(call: Call, content: str, **filing: Unpack[Filing]) -> str:
    if not (found := learning.extract(call.home, call.caller, content, _origin(call, "conversation", filing))):
        return "No rule, decision or gotcha was recognised. Use action=save for what is worth keeping."
    return f"{_several(found)}\nA candidate is not injected until action=confirm."


def summarize(call: Call, content: str, **filing: Unpack[Filing]) -> str:
    memory = memories.summarize(call.home, call.caller, content, _origin(call, "tool", filing))
    return notices.summarized(memory) + _readers(memory)


def update(
    call: Call,
    id: int,
    content: str = "",
    type: str = "",
    importance: int = 0,
    tags: str | None = None,
    workspace: str = "",
    restricted: bool | None = None,
    scope: str | None = None,
) -> str:
    wording.refuse_excerpt(content, "Read it whole with memory_search action=get.")
    settled = memories.edit(
        call.home,
        call.caller,
        id,
        text=content or None,
        type=type or None,
        tags=tags,
        importance=importance or None,
        workspace=(place_of(call, workspace).name or drafts.GLOBAL) if workspace else None,
        scope=scope,
        restricted=restricted,
        may_clear=False,
    )
    return f"{notices.changed(settled, 'updated')} Visible to {settled.memory.audience.readers}."


def forget(call: Call, id: int) -> str:
    settled = memories.forget(call.home, call.caller, id)
    return f"Memory #{id} is forgotten.{notices.superseding(settled)} action=restore brings it back."


def restore(call: Call, id: int, revision: int = 0) -> str:
    if revision:
        settled = memories.revert(call.home, call.caller, id, revision)
        return notices.changed(settled, f"restored to revision {revision}")
    return notices.changed(memories.restore(call.home, call.caller, id), "restored")


def confirm(call: Call, id: int) -> str:
    return notices.changed(learning.confirm(call.home, call.caller, id), "is confirmed, and applies")


def reject(call: Call, id: int = 0, item: int = 0) -> str:
    if bool(id) == bool(item):
        raise BadInput("memory action=reject needs id for a memory, or item for the review queue, and not both.")
    if item:
        return f"Item #{review_queue.reject(call.home, call.caller, item).id} is rejected."
    return notices.rejected(*learning.reject(call.home, call.caller, id))


def outcome(call: Call, id: int, outcome: str, session: str = "") -> str:
    memory = learning.outcome(call.home, call.caller, id, outcome, session or call.session, may_be_retry=True)
    return notices.confidence(memory)


def link(call: Call, id: int, to: int, relation: str = "") -> str:
    relation = relation or RELATIONS[0]
    return notices.linked(id, relation, memories.link(call.home, call.caller, id, to, relation))


def scan(call: Call, workspace: str = "") -> str:
    where = place_of(call, workspace)
    return "\n".join(memory_wording.scanned(repos.scan(call.home, call.caller, where), where.name))[: wording.BUDGET]


def publish(call: Call, workspace: str = "") -> str:
    return packs.notice(*packs.publish(call.home, call.caller, place_of(call, workspace)))


def import_(call: Call, content: str) -> str:
    added, present = portable.import_text(call.home, call.caller, content, "content")
    return f"Imported {counted(len(added), 'memory')}; {present} already present."


def promote(call: Call, item: int, content: str = "", type: str = "") -> str:
    return notices.promoted(review_queue.promote(call.home, call.caller, item, content, type))


def answer(call: Call, task: str, content: str) -> str:
    memory, done = tasks.answer(call.home, call.caller, task, content)
    return f"{memory_wording.answered(memory, done)} To undo: action=undo id={memory.id}."


def skip(call: Call, task: str) -> str:
    tasks.skip(call.home, call.caller, task)
    return "Skipped. It is not offered again unless its memories change."


def undo(call: Call, id: int) -> str:
    return memory_wording.undone(id, tasks.undo(call.home, call.caller, id))


def upkeep(call: Call) -> str:
    return "\n".join(daily_upkeep.run(call.home, call.caller).lines())


def place_of(call: Call, workspace: str | None) -> places.Place:
    return places.find(call.home, call.caller, workspace, call.folder)


def _origin(call: Call, source: str, filing: Filing) -> Origin:
    workspace, session = place_of(call, filing.get("workspace")).name, filing.get("session") or call.session
    return Origin(source, workspace, session, filing.get("scope"), filing.get("restricted"))


def _one(settled: Settled) -> str:
    return notices.of(settled) + _readers(settled.memory)


def _several(settled: Sequence[Settled]) -> str:
    first = settled[0].memory
    heading = f"{counted(len(settled), 'memory')} {notices.place(first)}.{_readers(first)}"
    return "\n".join([heading, *map(notices.briefly, settled)])[: wording.BUDGET]


def _readers(memory: Memory) -> str:
    return f" Visible to {memory.audience.readers}." if memory.audience.restricted or memory.audience.scope else ""


_ACTIONS: tuple[Callable[..., str], ...] = (
    save, batch, decide, extract, summarize, update, forget, restore, confirm, reject, outcome, link,
    scan, publish, import_, promote, answer, skip, undo, upkeep, correct, review,
)  # fmt: skip

TOOL = Tool(
    name="memory",
    title="Coding memory",
    family="memory",
    description=(
        "Remember rules, decisions and lessons about code for later sessions.\n"
        "save (default): content. batch: JSON array of {content,type,tags,importance}.\n"
        "correct: the user's lasting rule, in words that stand alone; applies at once. review: review feedback.\n"
        "decide: with reasons, alternatives. extract: candidates from pasted chat. "
        "summarize: this session.\n"
        "With id: update (workspace moves it), forget, restore, confirm, reject (undoes it for good), outcome, "
        "link (to). With a queue item: promote, reject. Confirm or promote only if the user agrees.\n"
        "scan the repo; publish .recall/context.md; import an export.\n"
        "answer (content) or skip a task; undo an answer (id)."
    ),
    params={
        "content": Param(str),
        "id": Param(int),
        "item": Param(int),
        "type": Param(str, ", ".join(TYPES[:-1])),
        "importance": Param(int, "1 to 10"),
        "tags": Param(str, "Comma-separated"),
        "evidence": Param(str, "Where it comes from"),
        "workspace": Param(str, "Git remote, folder or global. Default: this repo"),
        "session": Param(str, "Agent session id"),
        "reasons": Param(str),
        "alternatives": Param(str),
        "outcome": Param(str, "followed or overridden"),
        "to": Param(int),
        "relation": Param(str, "relates_to, supersedes, ..."),
        "revision": Param(int, "For restore"),
        "task": Param(str),
        "restricted": Param(bool, "Owner only"),
        "scope": Param(str, "Owner only"),
    },
    actions={action.__name__.rstrip("_"): action for action in _ACTIONS},
    destructive=True,
    owner_only=("restricted", "scope"),
)
