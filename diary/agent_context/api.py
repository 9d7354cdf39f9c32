"""The coding memory as JSON in and JSON out, for the HTTP routes and the hooks. Nothing here opens a path."""

from abc import abstractmethod
from contextlib import suppress
from dataclasses import replace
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


class _Request(drafts.Payload):
    workspace: str | None = None
    session: str | None = None

    def origin(self, source: str) -> Origin:
        activity.in_session(self.session)
        return Origin(source, self.workspace, self.session or None)

    @abstractmethod
    def answer(self, home: Home, caller: Caller) -> Answer:
        """Carry the request out, and return its JSON reply."""


class _Compile(_Request):
    query: str = ""
    budget: int = packs.BUDGET
    scope: str | None = None

    def answer(self, home: Home, caller: Caller) -> Answer:
        workspace = self.origin("api").workspace
        return packs.compile_pack(home, caller, workspace, self.query, self.budget, scope=self.scope).as_json()


class _Write(_Request):
    scope: str | None = None
    restricted: bool | None = None

    def origin(self, source: str) -> Origin:
        return replace(super().origin(source), scope=self.scope, restricted=self.restricted)


class _Correct(_Write):
    content: str
    tags: list[str] | str = ""
    evidence: str = ""
    review: bool = False

    def answer(self, home: Home, caller: Caller) -> Answer:
        origin = self.origin(learning.REVIEW if self.review else learning.CORRECTION)
        tags = self.tags if isinstance(self.tags, str) else ", ".join(self.tags)
        return notices.as_json(learning.correct(home, caller, self.content, origin, tags, self.evidence))


class _Save(_Write):
    content: str | None = None
    type: str | None = None
    tags: list[str] | str | None = None
    importance: int | None = None
    evidence: str | None = None
    memories: list[object] | None = None

    def answer(self, home: Home, caller: Caller) -> Answer:
        own = self.model_dump(include={"content", "type", "tags", "importance", "evidence"}, exclude_none=True)
        if own and self.memories is not None:
            raise BadInput("Give either memories, or the fields of one memory.")
        batch = [Draft.from_json(own)] if self.memories is None else from_items(self.memories)
        settled = memories.store(home, caller, batch, self.origin("api"))
        return notices.as_json(settled[0]) if self.memories is None else {"results": [*map(notices.as_json, settled)]}


class _Quality(_Request):
    scope: str | None = None

    def answer(self, home: Home, caller: Caller) -> Answer:
        return quality.assess(home, caller, self.origin("api").workspace, self.scope).as_json()


class _Finding(drafts.Payload):
    key: str = Field(min_length=1, max_length=NAME_CHARS)
    type: str
    text: str
    evidence: str = ""


class _Hook(_Request):
    scan: list[_Finding] | bool = False
    """True offers a scan. If one is due, the answer is only `{"scan": true}`: ask again with the findings."""

    def scanned(self, home: Home, caller: Caller, origin: Origin) -> Answer | None:
        if origin.workspace and isinstance(self.scan, list):
            found = [Draft(item.text, item.type, evidence=item.evidence, key=item.key) for item in self.scan]
            # A scan that cannot be saved now is offered again, and must not cost the session its rules.
            with suppress(StoreError):
                repos.adopt(home, caller, origin.workspace, found, wait=sessions.WAIT_SECONDS)
        elif origin.workspace and self.scan and repos.scan_is_due(home, caller, origin.workspace):
            return {"scan": True}
        return None


class _Start(_Hook):
    source: str = ""

    def answer(self, home: Home, caller: Caller) -> Answer:
        origin = self.origin("hook")
        return self.scanned(home, caller, origin) or vars(sessions.start(home, caller, origin, self.source))


class _Correction(drafts.Payload):
    tags: str = ""
    evidence: str = ""


class _Prompt(_Hook):
    prompt: str
    said_at: float | None = Field(None, ge=0, lt=2**35)
    """Of a rule that a hook had to queue, in seconds since 1970."""
    correction: _Correction | None = None
    """With `said_at`: the rule is an agent's correction, and was not overheard."""

    def answer(self, home: Home, caller: Caller) -> Answer:
        origin, text = self.origin("prompt"), prompts.shortened(self.prompt)
        if self.said_at is not None:
            at, more = datetime.fromtimestamp(self.said_at, UTC), self.correction or _Correction()
            if self.correction:
                origin, text = self.origin("correction"), self.prompt
            return vars(sessions.queued_rule(home, caller, origin, text, at, more.tags, more.evidence))
        return self.scanned(home, caller, origin) or vars(sessions.prompt(home, caller, origin, text))


class _End(_Request):
    summary: str = ""

    def answer(self, home: Home, caller: Caller) -> Answer:
        summary = sessions.end(home, caller, self.origin("api"), self.summary)
        return {"summary": summary.as_json() if summary else None}


class _History(_Request):
    limit: int = 20
    offset: int = 0

    def answer(self, home: Home, caller: Caller) -> Answer:
        found = history.sessions(home, caller, self.origin("api").workspace, self.limit, self.offset)
        return {"sessions": [session.as_json() for session in found]}


class _Queue(_History):
    status: str = ""

    def answer(self, home: Home, caller: Caller) -> Answer:
        page = review.queue(home, caller, self.origin("api").workspace, self.status, self.limit, self.offset)
        return {"total": page.total, "items": [item.as_json() for item in page.items]}


class _Reject(_Request):
    item: int = Field(ge=0, lt=2**62)

    def answer(self, home: Home, caller: Caller) -> Answer:
        return review.reject(home, caller, self.item).as_json()


class _Promote(_Reject):
    content: str = ""
    type: str = ""

    def answer(self, home: Home, caller: Caller) -> Answer:
        return notices.as_json(review.promote(home, caller, self.item, self.content, self.type))


def answer(home: Home, caller: Caller, name: str, body: object) -> Answer:
    if not home.config.offers("memory"):
        raise NotFound("The coding memory is off: `tools` in the config does not name it.")
    asked = drafts.checked(REQUESTS[name], body, "The request")
    workspace = places.find(home, caller, asked.workspace, None).name
    return asked.model_copy(update={"workspace": workspace}).answer(home, caller)


REQUESTS: dict[str, type[_Request]] = {
    "compile": _Compile,
    "correct": _Correct,
    "save": _Save,
    "quality": _Quality,
    "history": _History,
    "queue": _Queue,
    "queue/promote": _Promote,
    "queue/reject": _Reject,
    "session/start": _Start,
    "session/prompt": _Prompt,
    "session/end": _End,
}
