"""A caller, and the one rule for what each may see and write.

The contract's level None has no value here: a door that cannot name a level raises `Refused`, so no `Caller` exists.
"""

from dataclasses import dataclass
from enum import Enum

from sqlalchemy import ColumnElement, FromClause, and_, false, true

from diary.errors import Refused

ALL_SCOPES = "*"


class Level(Enum):
    PRIVILEGED = "privileged"
    CODING = "coding"
    SCOPED = "scoped"


@dataclass(frozen=True)
class Caller:
    level: Level
    scope: str | None = None

    @property
    def privileged(self) -> bool:
        return self.level is Level.PRIVILEGED

    def require_privilege(self, to: str) -> None:
        if not self.privileged:
            raise Refused(f"Only the owner can {to}. That needs the guardian secret.")

    def require_own(self, scope: str | None) -> None:
        """The same refusal whether or not the scope exists."""
        if scope and not self.privileged and scope != self.scope:
            raise Refused("That scope is not yours. Leave scope out.")

    def reach(self, scope: str | None = None) -> str | None:
        """The scope to ask `visible` for where the privileged see every scope by default: by id, and the calendar."""
        return scope or (ALL_SCOPES if self.privileged else None)


OWNER = Caller(Level.PRIVILEGED)
CODING = Caller(Level.CODING)


@dataclass(frozen=True)
class Audience:
    """Who a piece of writing is for."""

    scope: str | None
    restricted: bool

    @property
    def label(self) -> str:
        flag = "restricted" if self.restricted else "unrestricted"
        return f"scope {self.scope}, {flag}" if self.scope else flag

    @property
    def readers(self) -> str:
        if self.restricted:
            return "the owner only"
        return f"the owner and scope {self.scope}" if self.scope else "the owner and coding agents"


def visible(caller: Caller, table: FromClause, scope: str | None = None) -> ColumnElement[bool]:
    """The condition on `table.scope` and `table.restricted` for what `caller` sees, having asked for `scope`."""
    caller.require_own(scope)
    if not caller.privileged:
        return and_(table.c.scope == caller.scope, table.c.restricted == false())
    return true() if scope == ALL_SCOPES else table.c.scope == (scope or None)


def audience_of_new(caller: Caller, scope: str | None, restricted: bool | None, *, private: bool) -> Audience:
    """Where a write lands. With `private`, the owner's unscoped writing is restricted by default."""
    caller.require_own(scope)
    if not caller.privileged:
        return Audience(caller.scope, False)
    return Audience(scope or None, (private and not scope) if restricted is None else restricted)
