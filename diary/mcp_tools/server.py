"""The MCP server over the tools, for any transport.

It uses the SDK's low-level server, because the high-level one drops unknown arguments silently and rewords errors.
"""

import logging
import threading
import traceback
from base64 import b64encode
from collections.abc import Callable, Collection
from concurrent.futures import Future
from contextlib import AbstractContextManager, suppress
from contextvars import ContextVar
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import anyio
from anyio import to_thread
from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.shared.exceptions import MCPError

from diary import addresses, cancelling, environment
from diary.access import activity
from diary.access.caller import CODING, Caller
from diary.backup import merge
from diary.errors import BadInput, RecallError, Refused, WrongSecret, did_you_mean, quoted
from diary.home import Home
from diary.mcp_tools import crowding, diary_show, prompts
from diary.mcp_tools.catalog import for_agents, listing, offered
from diary.mcp_tools.toolkit import Call, Queue, Tool, given
from diary.memory.notices import GUIDANCE

log = logging.getLogger(__name__)

input_ended: ContextVar[threading.Event | None] = ContextVar("input_ended", default=None)
"""Over stdio, the event that is set once this connection's client has closed its pipe."""

_VERSION = version("recall-diary")

INSTRUCTIONS = (
    "Recall is the user's diary and your memory across conversations. Start a conversation with diary_search "
    "action=context and its topic, and write down what is worth keeping with diary. When a lasting fact about the "
    "user or somebody they know is new or has changed, record it with diary_facts action=set. Set reminders with "
    "diary_day action=remind."
)

_in_flight: dict[object, tuple[str | None, str, cancelling.Cancellation]] = {}


def server_for(
    home: Home,
    own_secret: str | Callable[[], str] | None = None,
    ceiling: Caller | None = None,
    *,
    coding: bool = False,
    folder: Path | None = None,
    queue: Queue | None = None,
) -> Server[Any]:
    """Make the server for one connection, whose API key is bound to `ceiling`.

    `own_secret` stands in where a call has no `secret` argument, and never for a wrong one. A function is asked
    at each call.
    With `coding`, whoever would be privileged has the coding level. Unlike a key, it lets nobody in.
    """

    def identify(secret: str | None) -> Caller:
        caller = home.gate.identify(secret or (own_secret() if callable(own_secret) else own_secret), ceiling)
        return CODING if coding and caller.privileged else caller

    for_an_agent = coding or ceiling == CODING
    instructions = GUIDANCE if for_an_agent and home.config_file.current().offers("memory") else INSTRUCTIONS
    # The prompt goes to whoever connects, so only to a connection that is already privileged.
    prompt = None
    with suppress(Refused):
        prompt = home.config_file.prompt() if identify(None).privileged else None

    async def list_tools(_ctx: ServerRequestContext[Any], _params: object) -> types.ListToolsResult:
        config = home.config_file.current()
        tools = for_agents(config) if for_an_agent else offered(config).values()
        return types.ListToolsResult(tools=[listing(tool) for tool in tools])

    async def call_tool(ctx: ServerRequestContext[Any], params: types.CallToolRequestParams) -> types.CallToolResult:
        arguments = params.arguments or {}
        secret = str(given(arguments.get("secret")) or "") or None
        # A hook hands in the queue with the server's own secret, and another secret may mean other readers.
        own_queue = None if secret else queue
        level, origin = CODING if coding else ceiling, addresses.origin(str(getattr(ctx.request, "url", "")))
        call = Call(home, lambda: identify(secret), level, folder, _session(params), own_queue, origin)
        try:
            result = _result(await _until_cancelled(ctx.request_id, partial(_run, call, params.name, arguments)))
            result.meta = {diary_show.META_KEY: call.for_view} if call.for_view else None
            result.content += map(_image, call.images)
            return result
        except RecallError as error:
            if isinstance(error, WrongSecret):
                await anyio.sleep(error.delay)
            # Errors quote arguments, and a model may have put the secret in the wrong one too.
            return _result(str(error).replace(secret, "***") if secret and len(secret) > 7 else str(error), failed=True)
        except Exception as error:
            # The place and the kind only: a message may hold diary text or a secret.
            log.error("%s in a tool call\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
            return _result(f"Recall failed inside ({type(error).__name__}). Its log has the place.", failed=True)

    def owners_tools() -> Collection[str]:
        """The prompts speak for the owner, so a connection that is held to a lower level has none."""
        return () if coding or (ceiling and not ceiling.privileged) else offered(home.config_file.current())

    async def list_prompts(_ctx: ServerRequestContext[Any], _params: object) -> types.ListPromptsResult:
        return types.ListPromptsResult(prompts=[_prompt_listing(each) for each in prompts.offered(owners_tools())])

    async def get_prompt(_ctx: ServerRequestContext[Any], asked: types.GetPromptRequestParams) -> types.GetPromptResult:
        try:
            text = prompts.text(asked.name, asked.arguments or {}, owners_tools(), await to_thread.run_sync(home.now))
        except RecallError as error:
            raise MCPError(types.INVALID_PARAMS, str(error)) from None
        content = types.TextContent(type="text", text=text)
        return types.GetPromptResult(messages=[types.PromptMessage(role="user", content=content)])

    async def list_resources(_ctx: ServerRequestContext[Any], _params: object) -> types.ListResourcesResult:
        shows = not for_an_agent and diary_show.TOOL.name in offered(home.config_file.current())
        return types.ListResourcesResult(resources=[diary_show.RESOURCE] if shows else [])

    server: Server[Any] = Server(
        "recall",
        version=_VERSION,
        instructions=f"{prompt}\n\n{instructions}" if prompt else instructions,
        # No argument is sent as a header. Without this, the SDK lists all tools at each call over HTTP to find out.
        get_tool_input_schema=lambda _name: None,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        on_list_prompts=list_prompts,
        on_get_prompt=get_prompt,
        on_list_resources=list_resources,
        on_read_resource=diary_show.read,
        # A client that asks for this list anyway gets an empty one, not an error.
        on_list_resource_templates=partial(_answer_with, types.ListResourceTemplatesResult(resource_templates=[])),
    )
    server.extensions |= diary_show.EXTENSION
    server.add_notification_handler("notifications/cancelled", types.CancelledNotificationParams, _cancel)
    return server


async def _until_cancelled(request_id: object, run: Callable[[], str]) -> str:
    """Run a call in a thread. Cancelling cannot stop a thread, so it is told, and stops before it commits."""
    cancellation = cancelling.Cancellation()
    ours = _http_client(), str(request_id), cancellation
    key, outcome = object(), Future[str]()

    def work() -> None:
        try:
            with cancelling.watching(cancellation), crowding.counted():
                outcome.set_result(run())
        except Exception as error:
            outcome.set_exception(error)

    async def watch() -> None:
        try:
            await anyio.sleep_forever()
        finally:
            # A client that sends its call and closes the pipe has not taken it back.
            cancellation.requested |= not ((ended := input_ended.get()) and ended.is_set())

    _in_flight[key] = ours
    try:
        async with anyio.create_task_group() as group:
            group.start_soon(watch)
            await to_thread.run_sync(work)
            group.cancel_scope.cancel()
    finally:
        _in_flight.pop(key, None)
    return outcome.result()


async def _cancel(_ctx: object, params: types.CancelledNotificationParams) -> None:
    """Cancel a call over stateless HTTP, where the SDK cannot match the notice's own request with the call."""
    for client, request_id, cancellation in list(_in_flight.values()):
        if client and (client, request_id) == (_http_client(), str(params.request_id)):
            cancellation.requested = True


def _http_client() -> str | None:
    request = activity.current()
    return request.client if request and request.door == "http" else None


def _session(params: types.CallToolRequestParams) -> str | None:
    """The agent session of a call over stdio. Codex names it in each call, and Claude Code in the environment."""
    if (request := activity.current()) and request.door == "http":
        return None
    meta = params.meta or {}
    named = meta.get("sessionId") or meta.get("threadId")
    return activity.session_key(named) or environment.get("CLAUDE_CODE_SESSION_ID") or None


def _prompt_listing(prompt: prompts.Prompt) -> types.Prompt:
    arguments = [
        types.PromptArgument(name=name, description=meaning, required=False)
        for name, meaning in prompt.arguments.items()
    ]
    return types.Prompt(name=prompt.name, title=prompt.title, description=prompt.description, arguments=arguments)


async def _answer_with(result: Any, _ctx: object, _params: object) -> Any:
    return result


def _run(call: Call, name: str, arguments: dict[str, Any]) -> str:
    merge.before_call(call.home)
    tools = offered(call.home.config)
    with _recording(call, tools.get(name), given(arguments.get("action"))):
        if name not in tools:
            raise BadInput(f"There is no tool {quoted(name)}.{did_you_mean(name, tools)}")
        if tools[name].open_world:
            # What it does outside cannot be rolled back, and must still be recorded here.
            cancelling.point_of_no_return()
        reply = tools[name].run(call, arguments)
    notice = tools[name].needs_caller and merge.notice(call.home, call.caller)
    return f"Tell the user: {notice}\n\n{reply}" if notice else reply


def _recording(call: Call, tool: Tool | None, asked: object) -> AbstractContextManager[object]:
    """Record the call in the activity log. Only known tool and action names are stored, never the caller's text."""
    actions = list(tool.actions) if tool and len(tool.actions) > 1 else []
    wanted = str(asked or "").strip().lower()
    action = next((known for known in actions if wanted in (known, "")), None)
    place = call.home.db.path, call.home.clock()
    name = tool.name if tool else "unknown tool"
    if (request := activity.current()) and request.door == "http":
        return activity.recording(*place, "http", name, action, client=request.client)
    return activity.recording(*place, "stdio", name, action, session=call.session)


def _image(jpeg: bytes) -> types.ImageContent:
    return types.ImageContent(type="image", data=b64encode(jpeg).decode(), mime_type="image/jpeg")


def _result(text: str, *, failed: bool = False) -> types.CallToolResult:
    return types.CallToolResult(content=[types.TextContent(type="text", text=text)], is_error=failed)
