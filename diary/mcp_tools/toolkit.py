"""A tool is a set of actions over flat arguments. An action's signature says which of them it takes and needs."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Self, get_args, get_type_hints

from pydantic import TypeAdapter, ValidationError
from pydantic.alias_generators import to_camel, to_snake

from diary import limits
from diary.access import activity
from diary.access.caller import Caller
from diary.config import Family
from diary.errors import BadInput, did_you_mean, quoted
from diary.home import Home

_JSON_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean"}
_WANTED = {str: "text", int: "a whole number", float: "a number", bool: "true or false"}
# Texts that models also send as lists, with what stands between their parts.
_LISTS = {"tags": ", ", "also": "\n"}
_READ_AS_LEFT_OUT = (
    "(Empty text, 0 and false were read as left out, because the call has arguments that this action does not use. "
    "To mean one of them, send only the arguments that it needs, if you can.)"
)


# Keeps a correction that the database did not take, for a hook to hand in: its text, and the rest of that request.
Queue = Callable[[str, dict[str, object]], None]


@dataclass(frozen=True)
class Call:
    home: Home
    identify: Callable[[], Caller]
    """Raises `Refused` if the call has no level."""
    ceiling: Caller | None = None
    """The level that the connection's API key is bound to. `identify` has already applied it."""
    folder: Path | None = None
    """Where the client works, if it started this process. A call without one never makes the server open a path."""
    session: str | None = None
    """The agent session that it comes from. Only a client that started this process is believed."""
    queue: Queue | None = None
    origin: str | None = None
    """The scheme, host and port at which a call over HTTP reached the server."""
    for_view: dict[str, str] = field(default_factory=dict)
    """What an action hands to its tool's view, and not to the model."""
    images: list[bytes] = field(default_factory=list)
    """The JPEGs that an action has added, to follow the text of its reply."""

    @cached_property
    def caller(self) -> Caller:
        caller = self.identify()
        activity.by(caller)
        return caller


@dataclass(frozen=True)
class Param:
    type: type
    description: str = ""
    default: object = None
    """What an action that does not take it lets pass, beside an empty value. Some clients send every field."""


@dataclass(frozen=True)
class Tool:
    name: str
    title: str
    family: Family
    description: str
    params: Mapping[str, Param]
    actions: Mapping[str, Callable[..., str]]
    """The first is the default. A tool with a single one has no `action` argument."""
    read_only: bool = False
    destructive: bool = False
    """Some action replaces or removes. To MCP, a tool that is not destructive only adds."""
    open_world: bool = False
    needs_caller: bool = True
    ask_each_time: bool = False
    """Asks clients to get the user's consent for every call, whatever they have allowed before."""
    secret_hint: str = "If given one"
    owner_only: tuple[str, ...] = ()
    """Actions and arguments that a coding agent is not told of. It may still use them as far as its level goes."""
    agent_intro: str = ""
    """What a coding agent reads in place of the description's first line."""
    reading: tuple[str, ...] = ()
    """Actions that change nothing, which are the first to be suggested for a call that names none."""
    remedies: Mapping[tuple[str, str], str] = field(default_factory=dict)
    """What to say when an action gets an argument that it does not use, by the two names."""
    view: str = ""
    """The address of the MCP App that shows its results."""
    unlisted: tuple[str, ...] = ()
    """Arguments that its view sends, and that the model is not told of."""

    def for_agents(self) -> Self:
        """The tool as it is listed to a coding agent, without what is `owner_only` or the lines that describe it."""
        intro, *lines = (line for line in self.description.splitlines() if not line.startswith(self.owner_only))
        return replace(
            self,
            description="\n".join([self.agent_intro or intro, *lines]),
            params={name: param for name, param in self.params.items() if name not in self.owner_only},
            actions={name: action for name, action in self.actions.items() if name not in self.owner_only},
        )

    def schema(self) -> dict[str, Any]:
        properties: dict[str, Any] = {}
        if len(self.actions) > 1:
            properties["action"] = {"type": "string", "enum": list(self.actions)}
        for name, param in self.params.items():
            if name in self.unlisted:
                continue
            properties[name] = {"type": _JSON_TYPES[param.type]}
            if param.description:
                properties[name]["description"] = param.description
        properties["secret"] = {"type": "string", "description": self.secret_hint}
        return {"type": "object", "properties": properties}

    def run(self, call: Call, arguments: Mapping[str, Any]) -> str:
        if self.needs_caller:
            call.caller  # noqa: B018 (whoever has no level is refused before anything else is looked at)
        action = self._action(given(arguments.get("action")))
        takes = _takes(self.actions[action])
        sent = {name: value for name, value in arguments.items() if name not in ("action", "secret")}
        values = {
            name: self._coerce(name, value)
            for name, value in sent.items()
            if value is not None and (takes.get(name) or given(value) is not None)
        }
        _keep_secret_out(str(arguments.get("secret") or ""), values)
        meant = {name for name, value in values.items() if value and value != self.params[name].default}
        if unused := sorted(meant - set(takes)):
            advice = self._advice(action, meant, chosen=bool(given(arguments.get("action"))))
            raise BadInput(f"{self._named(action)} does not use {', '.join(unused)}. Nothing was done. {advice}")
        # A client that fills fields which the action does not use means nothing by its other empty ones.
        fills_fields = any(name in self.params and name not in takes for name in sent)
        values = {name: value for name, value in values.items() if name in takes and value is not None}
        dropped = [name for name, value in values.items() if fills_fields and not value]
        values = {name: value for name, value in values.items() if name not in dropped}
        try:
            if missing := [name for name, needed in takes.items() if needed and name not in values]:
                raise BadInput(f"{self._named(action)} needs {' and '.join(missing)}.")
            return self.actions[action](call, **{to_snake(name): value for name, value in values.items()})
        except BadInput as error:
            if dropped:
                raise BadInput(f"{error} {_READ_AS_LEFT_OUT}") from None
            raise

    def _action(self, asked: object) -> str:
        action = str(asked or "").strip().lower() or next(iter(self.actions))
        if action not in self.actions:
            known = f"Its actions are {', '.join(self.actions)}." if len(self.actions) > 1 else "Leave action out."
            raise BadInput(f"{self.name} has no action {quoted(asked)}.{did_you_mean(action, self.actions)} {known}")
        return action

    def _coerce(self, name: str, value: object) -> object:
        if name not in self.params:
            known = ", ".join(self.schema()["properties"])
            hint = did_you_mean(name, self.schema()["properties"])
            raise BadInput(f"{self.name} has no argument {quoted(name)}.{hint} Its arguments are {known}.")
        wanted = self.params[name].type
        if value in ("", [], {}):
            return "" if wanted is str else None
        if name in _LISTS and isinstance(value, list) and all(isinstance(each, str) for each in value):
            value = _LISTS[name].join(value)
        try:
            if isinstance(value, bool) and wanted is not bool:
                raise ValueError
            coerced = _adapter(wanted).validate_python(value)
        except (ValidationError, ValueError):
            raise BadInput(f"{name} must be {_WANTED[wanted]}.") from None
        if wanted is int and abs(coerced) >= 2**62:
            raise BadInput(f"{name} is too large.")
        if wanted is str:
            limits.utf8(coerced, name)
        return coerced

    def _named(self, action: str) -> str:
        return f"{self.name} action={action}" if len(self.actions) > 1 else self.name

    def _advice(self, action: str, meant: set[str], *, chosen: bool) -> str:
        """Say how to mend a call. One that chose its action is sent to no other that could write: models obey."""
        takes = _takes(self.actions[action])
        own = f"This action takes {', '.join(takes) or 'no arguments'}."
        if chosen and not self.read_only:
            return " ".join([own, *filter(None, (self.remedies.get((action, name)) for name in sorted(meant)))])
        needs = {other: {name for name, needed in _takes(run).items() if needed} for other, run in self.actions.items()}
        fitting = [other for other, run in self.actions.items() if needs[other] <= meant <= set(_takes(run))]
        if fitting:
            return (
                f"Did you mean action={min(fitting, key=lambda other: (other not in self.reading, not needs[other]))}?"
            )
        owners = [other for other, run in self.actions.items() if meant - set(takes) <= set(_takes(run))]
        return (
            f"That is for action={min(owners, key=lambda other: other not in self.reading)}. {own}" if owners else own
        )


def given(value: object) -> object:
    """The value of an optional argument, or None for the text that some clients send in place of null."""
    return None if isinstance(value, str) and value.strip() in ("null", "NULL") else value


def _keep_secret_out(secret: str, values: Mapping[str, object]) -> None:
    """Refuse arguments that contain the secret, which others could then read. A short one may be a plain word."""
    for name, value in values.items():
        if len(secret) >= 12 and isinstance(value, str) and secret in value:
            raise BadInput(f"{name} contains your access secret, so nothing was done. Send it again without that.")


@cache
def _takes(action: Callable[..., str]) -> dict[str, bool]:
    """The action's arguments by their names on the wire, and whether each is needed."""
    _call, *params = inspect.signature(action).parameters.values()
    needed = {param.name: param.default is param.empty for param in params}
    if params and params[-1].kind is params[-1].VAR_KEYWORD:
        # Optional arguments that several actions share: `**shared: Unpack[SomeTypedDict]`.
        del needed[params[-1].name]
        needed |= dict.fromkeys(get_args(get_type_hints(action)[params[-1].name])[0].__annotations__, False)
    return {to_camel(name): is_needed for name, is_needed in needed.items()}


@cache
def _adapter(wanted: type) -> TypeAdapter[Any]:
    """A lenient validator: clients send numbers and flags as text, and a query such as 2024 as a number."""
    return TypeAdapter(wanted, config={"coerce_numbers_to_str": True, "allow_inf_nan": False})
