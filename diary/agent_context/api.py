"""The coding memory as JSON in and JSON out, for the HTTP routes and the hooks. Nothing here opens a path."""

from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from pydantic import Field

from diary.access import activity
from diary.access.caller import Caller
from diary.agent_context import packs, sessions
from diary.errors import BadInput, NotFound, StoreError
from diary.home import Home
from diary.memory import drafts, learning, memories, notices, places, quality, repos
from diary.memory.capture import prompts
from diary.memory.drafts import NAME_CHARS, Draft, Origin, from_items
from diary.transcripts import history, review

Answer = dict[str, Any]


class _Where(drafts.Payload):
    workspace: str | None = None
    session: str | None = None

    def origin(self, source: str) -> Origin:
        activity.in_session(self.session)
        return Origin(source, self.workspace, self.session or None)


class _Compile(_Where):
    query: str = ""
    budget: int = packs.BUDGET
    scope: str | None = None


class _Write(_Where):
    scope: str | None = None
    restricted: bool | None = None


class _Correct(_Write):
    content: str
    tags: list[str] | str = ""
    evidence: str = ""
    review: bool = False


class _Save(_Write):
    content: str | None = None
    type: str | None = None
    tags: list[str] | str | None = None
    importance: int | None = None
    evidence: str | None = None
    memories: list[object] | None = None


class _Quality(_Where):
    scope: str | None = None


class _Finding(drafts.Payload):
    key: str = Field(min_length=1, max_length=NAME_CHARS)
    type: str
    text: str
    evidence: str = ""


class _Turn(_Where):
    scan: list[_Finding] | bool = False
    """True offers a scan. If one is due, the answer is only `{"scan": true}`: ask again with the findings."""


class _Start(_Turn):
    source: str = ""


class _Correction(drafts.Payload):
    tags: str = ""
    evidence: str = ""


class _Prompt(_Turn):
    prompt: str
    said_at: float | None = Field(None, ge=0, lt=2**35)
    """Of a rule that a hook had to queue, in seconds since 1970."""
    correction: _Correction | None = None
    """With `said_at`: the rule is an agent's correction, and was not overheard."""


class _End(_Where):
    summary: str = ""


class _History(_Where):
    limit: int = 20
    offset: int = 0


class _Queue(_History):
    status: str = ""


class _Reject(_Where):
    item: int = Field(ge=0, lt=2**62)


class _Promote(_Reject):
    content: str = ""
    type: str = ""


def answer(home: Home, caller: Caller, name: str, body: object) -> Answer:
    if not home.config.offers("memory"):
        raise NotFound("The coding memory is off: `tools` in the config does not name it.")
    shape, run = REQUESTS[name]
    asked = drafts.checked(shape, body, "The request")
    workspace = places.find(home, caller, asked.workspace, None).name
    return run(home, caller, asked.model_copy(update={"workspace": workspace}))


def _compile(home: Home, caller: Caller, asked: _Compile) -> Answer:
    workspace = asked.origin("api").workspace
    return packs.compile_pack(home, caller, workspace, asked.query, asked.budget, scope=asked.scope).as_json()


def _correct(home: Home, caller: Caller, asked: _Correct) -> Answer:
    settled = learning.correct(
        home,
        caller,
        asked.content,
        asked.origin(learning.REVIEW if asked.review else learning.CORRECTION),
        tags=asked.tags if isinstance(asked.tags, str) else ", ".join(asked.tags),
        evidence=asked.evidence,
        scope=asked.scope,
        restricted=asked.restricted,
    )
    return notices.as_json(settled)


def _save(home: Home, caller: Caller, asked: _Save) -> Answer:
    own = asked.model_dump(include={"content", "type", "tags", "importance", "evidence"}, exclude_none=True)
    if own and asked.memories is not None:
        raise BadInput("Give either memories, or the fields of one memory.")
    batch = [Draft.from_json(own)] if asked.memories is None else from_items(asked.memories)
    settled = memories.store(home, caller, batch, asked.origin("api"), scope=asked.scope, restricted=asked.restricted)
    return notices.as_json(settled[0]) if asked.memories is None else {"results": [*map(notices.as_json, settled)]}


def _quality(home: Home, caller: Caller, asked: _Quality) -> Answer:
    return quality.assess(home, caller, asked.origin("api").workspace, asked.scope).as_json()


def _start(home: Home, caller: Caller, asked: _Start) -> Answer:
    origin = asked.origin("hook")
    return _scan(home, caller, origin, asked) or vars(sessions.start(home, caller, origin, asked.source))


def _prompt(home: Home, caller: Caller, asked: _Prompt) -> Answer:
    origin, text = asked.origin("prompt"), prompts.shortened(asked.prompt)
    if asked.said_at is not None:
        at, more = datetime.fromtimestamp(asked.said_at, UTC), asked.correction or _Correction()
        if asked.correction:
            origin, text = asked.origin("correction"), asked.prompt
        return vars(sessions.queued_rule(home, caller, origin, text, at, more.tags, more.evidence))
    return _scan(home, caller, origin, asked) or vars(sessions.prompt(home, caller, origin, text))


def _end(home: Home, caller: Caller, asked: _End) -> Answer:
    summary = sessions.end(home, caller, asked.origin("api"), asked.summary)
    return {"summary": summary.as_json() if summary else None}


def _history(home: Home, caller: Caller, asked: _History) -> Answer:
    found = history.sessions(home, caller, asked.origin("api").workspace, asked.limit, asked.offset)
    return {"sessions": [session.as_json() for session in found]}


def _queue(home: Home, caller: Caller, asked: _Queue) -> Answer:
    page = review.queue(home, caller, asked.origin("api").workspace, asked.status, asked.limit, asked.offset)
    return {"total": page.total, "items": [item.as_json() for item in page.items]}


def _promote(home: Home, caller: Caller, asked: _Promote) -> Answer:
    return notices.as_json(review.promote(home, caller, asked.item, asked.content, asked.type))


def _reject(home: Home, caller: Caller, asked: _Reject) -> Answer:
    return review.reject(home, caller, asked.item).as_json()


def _scan(home: Home, caller: Caller, origin: Origin, asked: _Turn) -> Answer | None:
    if origin.workspace and isinstance(asked.scan, list):
        found = [Draft(item.text, item.type, evidence=item.evidence, key=item.key) for item in asked.scan]
        # A scan that cannot be saved now is offered again, and must not cost the session its rules.
        with suppress(StoreError):
            repos.adopt(home, caller, origin.workspace, found, wait=sessions.WAIT_SECONDS)
    elif origin.workspace and asked.scan and repos.scan_is_due(home, caller, origin.workspace):
        return {"scan": True}
    return None


REQUESTS: dict[str, tuple[type[_Where], Callable[[Home, Caller, Any], Answer]]] = {
    "compile": (_Compile, _compile),
    "correct": (_Correct, _correct),
    "save": (_Save, _save),
    "quality": (_Quality, _quality),
    "history": (_History, _history),
    "queue": (_Queue, _queue),
    "queue/promote": (_Promote, _promote),
    "queue/reject": (_Reject, _reject),
    "session/start": (_Start, _start),
    "session/prompt": (_Prompt, _prompt),
    "session/end": (_End, _end),
}
