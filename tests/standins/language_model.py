"""A language model that follows a script, behind Anthropic's Messages API and OpenAI's Responses API."""

import json
from dataclasses import dataclass
from uuid import uuid4

from tests.standins.scripted import Scripted


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: dict
    namespace: str | None = None


class LanguageModel(Scripted):
    def __init__(self):
        super().__init__()
        # What it answers next: a `ToolCall`, text, or a function that gives one. With nothing left it says "ok".
        self.script = []

    def answer(self, request):
        if not (events := {"/v1/messages": message_events, "/v1/responses": response_events}.get(request.path)):
            return 404, {}
        # A request without tools is an errand of the agent's own, such as naming the session.
        step = self.script.pop(0) if self.script and json.loads(request.body).get("tools") else "ok"
        step = step() if callable(step) else step
        stream = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events(step))
        return 200, stream, {"Content-Type": "text/event-stream"}


def message_events(step):
    if isinstance(step, ToolCall):
        block = {"type": "tool_use", "id": f"toolu_{uuid4().hex}", "name": step.name, "input": {}}
        delta, reason = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}, "tool_use"
    else:
        block, delta, reason = {"type": "text", "text": ""}, {"type": "text_delta", "text": step}, "end_turn"
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{uuid4().hex}", "type": "message", "role": "assistant", "model": "stand-in", "content": []}
    return [
        {"type": "message_start", "message": message | {"usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage},
        {"type": "message_stop"},
    ]


def response_events(step):
    if isinstance(step, ToolCall):
        item = {"type": "function_call", "call_id": f"call_{uuid4().hex}", "name": step.name}
        item |= {"namespace": step.namespace, "arguments": json.dumps(step.arguments)}
    else:
        item = {"type": "message", "id": f"msg_{uuid4().hex}", "role": "assistant"}
        item |= {"content": [{"type": "output_text", "text": step}]}
    response = {"id": f"resp_{uuid4().hex}"}
    usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": response | {"usage": usage}},
    ]
