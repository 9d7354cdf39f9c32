"""`memory`: teaching and tending the coding memory."""

from collections.abc import Callable, Sequence
from typing import Any, TypedDict, Unpack

from diary.agent_context import packs
from diary.errors import BadInput, Refused, StoreError
from diary.journal import wording
from diary.mcp_tools import memory_map, past_work
from diary.mcp_tools.toolkit import Call, Param, Tool
from diary.memory import drafts, learning, memories, notices, places, portable, repos
from diary.memory import wording as memory_wording
from diary.memory.drafts import Draft, Origin
from diary.memory.masking import mask
from diary.memory.reconciling import Settled
from diary.memory.record import RELATIONS, TYPES, Memory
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
    return _one(memories.store(call.home, call.caller, [draft], **_filed(call, "tool", filing))[0])


def batch(call: Call, content: str, **filing: Unpack[Filing]) -> str:
    many = drafts.from_items(drafts.items(content, "content"))
    return _several(memories.store(call.home, call.caller, many, **_filed(call, "tool", filing)))


def correct(call: Call, content: str, tags: str = "", evidence: str = "", **filing: Unpack[Filing]) -> str:
    # What is queued gets the hook's readers.
    if call.queue is None or filing.get("scope") or filing.get("restricted"):
        return _learn(call, "correction", content, tags, evidence, filing)
    filed = _filed(call, "correction", filing)
    try:
        return _one(
            learning.correct(
                call.home, call.caller, content, tags=tags, evidence=evidence, wait=QUEUE_AFTER_SECONDS, **filed
            )
        )
    except StoreError as error:
        if isinstance(error, Refused):
            raise
    where, correction = filed["origin"], {"tags": mask(tags), "evidence": mask(evidence)}
    call.queue(mask(content), {"workspace": where.workspace, "session": where.session, "correction": correction})
    return (
        "The database takes no writing at the moment, so the correction is queued. Recall's next hook saves it. "
        "If you run without hooks, send it again later."
    )


def review(call: Call, content: str, tags: str = "", evidence: str = "", **filing: Unpack[Filing]) -> str:
    return _learn(call, "review", content, tags, evidence, filing)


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
    return save(
        call, memories.decision(content, reasons, alternatives), "decision", importance, tags, evidence, **filing
    )


def extract(call: Call, content: str, **filing: Unpack[Filing]) -> str:
    if not (found := learning.extract(call.home, call.caller, content, **_filed(call, "conversation", filing))):
        return "No rule, decision or gotcha was recognised. Use action=save for what is worth keeping."
    return f"{_several(found)}\nA candidate is not injected until action=confirm."


def summarize(call: Call, content: str, **filing: Unpack[Filing]) -> str:
    memory = memories.summarize(call.home, call.caller, content, **_filed(call, "tool", filing))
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
        workspace=(places.find(call.home, call.caller, workspace, call.folder).name or drafts.GLOBAL)
        if workspace
        else None,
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
        return notices.changed(
            memories.revert(call.home, call.caller, id, revision), f"restored to revision {revision}"
        )
    return notices.changed(memories.restore(call.home, call.caller, id), "restored")


def confirm(call: Call, id: int) -> str:
    return notices.changed(learning.confirm(call.home, call.caller, id), "is confirmed, and applies")


def reject(call: Call, id: int = 0, item: int = 0) -> str:
    if bool(id) == bool(item):
        raise BadInput("memory action=reject needs id for a memory, or item for the review queue, and not both.")
    if item:
        return past_work.reject(call, item)
    return notices.rejected(*learning.reject(call.home, call.caller, id))


def outcome(call: Call, id: int, outcome: str, session: str = "") -> str:
    memory = learning.outcome(call.home, call.caller, id, outcome, _session(call, session), may_be_retry=True)
    return notices.confidence(memory)


def link(call: Call, id: int, to: int, relation: str = "") -> str:
    relation = relation or RELATIONS[0]
    return notices.linked(id, relation, memories.link(call.home, call.caller, id, to, relation))


def scan(call: Call, workspace: str = "") -> str:
    where = places.find(call.home, call.caller, workspace, call.folder)
    return "\n".join(memory_wording.scanned(repos.scan(call.home, call.caller, where), where.name))[: wording.BUDGET]


def publish(call: Call, workspace: str = "") -> str:
    return packs.notice(
        *packs.publish(call.home, call.caller, places.find(call.home, call.caller, workspace, call.folder))
    )


def import_(call: Call, content: str) -> str:
    adopted = portable.import_text(call.home, call.caller, content, "content")
    return f"Imported {counted(len(adopted.added), 'memory')}; {adopted.present} already present."


def _filed(call: Call, source: str, filing: Filing) -> dict[str, Any]:
    origin = Origin(
        source,
        places.find(call.home, call.caller, filing.get("workspace"), call.folder).name,
        _session(call, filing.get("session", "")),
    )
    return {"origin": origin, "scope": filing.get("scope"), "restricted": filing.get("restricted")}


def _learn(call: Call, source: str, content: str, tags: str, evidence: str, filing: Filing) -> str:
    filed = _filed(call, source, filing)
    return _one(learning.correct(call.home, call.caller, content, tags=tags, evidence=evidence, **filed))


def _session(call: Call, session: str) -> str | None:
    return session or call.session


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
    scan, publish, import_, past_work.promote, *memory_map.WRITING, correct, review,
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
    secret_hint="If you were given one",
)
