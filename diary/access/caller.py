"""A caller, and the one rule for what each may see and write.

The contract's level None has no value here: a door that cannot name a level raises `Refused`, so no `Caller` exists.
"""

from collections.abc import Collection
from dataclasses import dataclass, replace
from enum import Enum

from sqlalchemy import ColumnElement, Connection, FromClause, Table, and_, false, true, update

from diary.errors import BadInput, Refused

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
        """Refuse another's scope, in the same words whether or not it exists."""
        if scope and not self.privileged and scope != self.scope:
            raise Refused("That scope is not yours. Leave scope out.")

    def reach(self, scope: str | None = None) -> str | None:
        """Return the scope for `visible` where the owner sees every scope by default: by id, and the calendar."""
        return scope or (ALL_SCOPES if self.privileged else None)

    def lowered(self, scope: str | None = None) -> "Caller":
        """Lower the owner to the coding level, or to that of `scope`. Any other caller stays as it is."""
        self.require_own(scope)
        if not self.privileged:
            return self
        return Caller(Level.SCOPED, scope) if scope else CODING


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
    """Build the condition on `table.scope` and `table.restricted` for what `caller` sees, having asked for `scope`."""
    caller.require_own(scope)
    if not caller.privileged:
        return and_(table.c.scope == caller.scope, table.c.restricted == false())
    return true() if scope == ALL_SCOPES else table.c.scope == (scope or None)


def audience_of_new(caller: Caller, scope: str | None, restricted: bool | None, *, private: bool) -> Audience:
    """Decide who reads a new record. With `private`, the owner's unscoped writing is restricted by default."""
    _require_allowed(caller, scope, restricted)
    if not caller.privileged:
        return Audience(caller.scope, False)
    return Audience(scope or None, (private and not scope) if restricted is None else restricted)


def audience_of_edit(
    caller: Caller,
    old: Audience,
    scope: str | None,
    restricted: bool | None,
    changes: int,
    *,
    clears_tags: bool = False,
) -> Audience:
    """Decide who reads a record after an edit. An empty `scope` moves it out of its scope.

    `changes` counts the other fields that it sets. Only an edit that does nothing else can give the record new readers,
    or clear its scope or tags: some clients send `false` and empty text for every field that they were not told to set.
    """
    _require_allowed(caller, scope, restricted)
    if clears_tags and (changes > 1 or (scope, restricted) != (None, None)):
        raise not_alone("clearing its tags", "tags")
    if not caller.privileged:
        return old
    leaves_scope = scope == "" and old.scope is not None
    # What leaves a scope was never meant for coding agents.
    by_default = old.restricted or leaves_scope
    new = Audience(old.scope if scope is None else scope or None, by_default if restricted is None else restricted)
    if changes and (leaves_scope or (new != old and not new.restricted)):
        what = "taking it out of its scope" if leaves_scope else f"opening it to {new.readers}"
        raise not_alone(what, "restricted and scope")
    return new


def audience_of_revert(old: Audience, *, same_readers: bool) -> Audience:
    """Decide who reads a record once an earlier text is back. Words meant for other readers come back restricted."""
    return replace(old, restricted=old.restricted or not same_readers)


def audience_in_trash(conn: Connection, caller: Caller, table: Table, number: int, old: Audience) -> Audience:
    """Decide who reads a deleted record. What the owner deletes is restricted, and is marked to `reopen`."""
    if not caller.privileged or old.restricted:
        return old
    conn.execute(update(table).where(table.c.id == number).values(reopen=True))
    return replace(old, restricted=True)


def audience_out_of_trash(conn: Connection, table: Table, number: int, old: Audience) -> Audience:
    """Decide who reads a record that leaves the trash: those who did before, unless it was hidden there."""
    return replace(old, restricted=False) if cancel_reopen(conn, table, number) else old


def cancel_reopen(conn: Connection, table: Table, number: int) -> bool:
    """Take a record's `reopen` mark away, as hiding it in the trash does. Returns whether it had one."""
    return bool(conn.execute(update(table).where(table.c.id == number, table.c.reopen).values(reopen=False)).rowcount)


def takes_back(caller: Caller, old_text: str, new_text: str, lost_tags: Collection[str] = ()) -> bool:
    """Whether an edit makes the record's past the owner's alone, as it does when the owner removes words or tags."""
    return caller.privileged and (old_text not in new_text or bool(lost_tags))


def not_alone(what: str, fields: str) -> BadInput:
    return BadInput(
        f"Nothing was changed: {what} takes a call that does nothing else. "
        f"Send the edit again without {fields}. If you meant that too, do it in a call of its own."
    )


def _require_allowed(caller: Caller, scope: str | None, restricted: bool | None) -> None:
    caller.require_own(scope)
    if restricted and not caller.privileged:
        raise Refused(
            "Nothing was saved: only the owner can restrict, and others could read whatever you store. "
            "Leave restricted out if that is fine. Otherwise ask the owner to write it."
        )
