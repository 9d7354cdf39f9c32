"""`recall secret`, `scope`, `key` and `oauth`."""

import shlex
import sys
from dataclasses import asdict
from typing import Annotated, Literal

import typer

from diary import addresses, limits
from diary.access import admission, gate, keys, scopes, secrets
from diary.access.caller import ALL_SCOPES, CODING, OWNER, Caller
from diary.access.oauth import checked_base_url, listed, revoke, store
from diary.agents.secret_hook import FILE, saved_secret
from diary.agents.setup import run as setup
from diary.cli.terminal import HOST, PORT, AsJson, opened, report, say, say_json, say_records, stamped
from diary.errors import BadInput
from diary.home import Home
from diary.journal import listing
from diary.words import counted

secret = typer.Typer(help="Secrets, which decide what each client sees.", no_args_is_help=True)
scope = typer.Typer(help="Scopes: a space of their own for each collaborator.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(help="The scope's name.")]

key = typer.Typer(help="API keys, which let a client in over HTTP.", no_args_is_help=True)

_OPENS = {
    None: "It opens the server and gives no level: what a call sees depends on its secret.",
    "privileged": "It opens everything, with no secret. Keep it from coding agents.",
    "coding": "It opens unscoped, unrestricted entries and plans, and no secret takes it further.",
    "scoped": "It opens that scope's unrestricted entries and plans, and no secret takes it further.",
    "sync": "It sends health data, and reads the period, migraine and medicine logs. For a phone, use --level push.",
    "push": "It sends a phone's health data to /api/v1/health/push, and reads nothing.",
}

oauth = typer.Typer(help="The login for claude.ai and other OAuth clients.", no_args_is_help=True)


@secret.command("set")
def set_secret(
    level: Annotated[
        Literal["guardian", "coding"] | None,
        typer.Argument(help="guardian sees everything, coding only unrestricted entries. Default: those not yet set."),
    ] = None,
    scope_name: Annotated[str | None, typer.Option("--scope", help="Replace this scope's secret instead.")] = None,
    as_json: AsJson = False,
) -> None:
    """Make a new secret and show it once. The one it replaces stops working, and agents that were set up get theirs."""
    if scope_name and level:
        raise BadInput("Name a level or a scope, not both.")
    with opened() as home:
        has_agents, before = setup.has_local_agents(home.config_file.folder), _agents_level(home)
        if scope_name:
            made = {"scope": scopes.renew(home.config_file, home.db, scope_name)}
        else:
            missing = secrets.missing(home.config_file)
            names = [level] if level else missing
            if not names:
                raise BadInput("Both secrets are set. To replace one, run `recall secret set guardian` or `coding`.")
            # The first secret shuts out whoever has none.
            if has_agents and names == ["guardian"] and not home.config.secret_hashes:
                names = missing
            made = secrets.renew(home.config_file, home.db, names)
        # Agents in a scope stay in it.
        theirs = made.get("scope" if before and before.scope else "coding")
        give = theirs if has_agents and not _agents_level(home) else None
        # Shown first, so that a file that cannot be written does not lose them.
        _show_secrets(home, made, scope_name, as_json)
        if give:
            setup.give_secret(home.config_file.folder, give)
            say(f"The agents that are set up here have their new secret, in {FILE}.", err=as_json)
        if "guardian" in secrets.missing(home.config_file):
            say("No client can see restricted entries until you run `recall secret set guardian`.", err=True)


@secret.command("clear")
def clear_secrets(yes: Annotated[bool, typer.Option("--yes", help="Confirm.")] = False) -> None:
    """Remove the secrets, so that every client sees everything again."""
    if not yes:
        raise BadInput("This opens restricted entries to every client, coding agents too. Add --yes to go on.")
    with opened() as home:
        secrets.clear(home.config_file, home.db)
    say("The secrets are removed. Every client now sees everything.")


@scope.command("add")
def add_scope(
    name: Name,
    reuse: Annotated[bool, typer.Option("--reuse", help="Open a removed scope again, with its entries.")] = False,
    as_json: AsJson = False,
) -> None:
    """Add a scope, and show its secret once."""
    with opened() as home:
        _show_secrets(home, {"scope": scopes.add(home.config_file, home.db, name, reuse=reuse)}, name, as_json)


@scope.command("list")
def list_scopes(as_json: AsJson = False) -> None:
    """List the scopes, removed ones too."""
    with opened() as home:
        counts = listing.count_by_scope(home, OWNER)
        states = {name: "no secret" for name in counts if name}
        states |= {name: "active" if on else "removed" for name, on in scopes.listed(home.config_file, home.db).items()}
    rows = [(name, states[name], counts.get(name, 0)) for name in sorted(states)]
    lines = [f"{name:<{max(map(len, states))}}  {state:<9}  {counted(count, 'entry')}" for name, state, count in rows]
    data = [{"name": name, "state": state, "entries": count} for name, state, count in rows]
    report(as_json, data, *lines or ["There are no scopes. `recall scope add NAME` makes one."])


@scope.command("remove")
def remove_scope(name: Name, as_json: AsJson = False) -> None:
    """Shut a scope's users out. Its entries are kept, its keys revoked and its name reserved."""
    with opened() as home:
        revoked = scopes.remove(home.gate, OWNER, name)
        kept = listing.count(home, OWNER, listing.Selection(name))
    removed = (
        f"Scope {name} is removed: its secret no longer works, {counted(revoked, 'key')} revoked, the name reserved."
    )
    to_read = f"{counted(kept, 'entry')} kept. To read: recall search --scope {shlex.quote(name)} WORDS"
    report(as_json, {"name": name, "entries_kept": kept, "keys_revoked": revoked}, removed, to_read)


@key.command("create")
def create_key(
    name: Annotated[str, typer.Argument(help="Who or what will hold it.")],
    level: Annotated[keys.KeyLevel | None, typer.Option(help="Bind it to a level, which is also its ceiling.")] = None,
    scope: Annotated[str | None, typer.Option(help="Bind it to a scope instead.")] = None,
    as_json: AsJson = False,
) -> None:
    """Make a key and show it once. From then on, not even `--no-auth` lets anyone in without a credential."""
    with opened() as home:
        was_open = admission.is_open(home.gate)
        made, token = keys.create(home.gate, name, level, scope)
        config = home.config
        guarded = home.gate.guarded(config)
    if as_json:
        say_json(stamped(asdict(made)) | {"key": token})
        return
    say(f"Key {made.id} for {made.name}: {token}", bold=True)
    say(f"  {_OPENS[made.level]}")
    if not made.level and not guarded:
        say("  No secrets are set, so it sees everything. `recall secret set` changes that.")
    if made.level not in (keys.SYNC, keys.PUSH):
        base = config.o_auth_base_url or f"http://{HOST}:{PORT}"
        url = f"{base}/mcp"
        if made.level in ("coding", "scoped"):
            say("  Coding agents on another machine, with their memory hooks:")
            say(f"      recall setup --url {base}")
        say("  Claude Code:")
        say(f'      claude mcp add --transport http --scope user recall {url} --header "Authorization: Bearer {token}"')
    say()
    say("A key is shown only now: the database keeps just its hash. Running servers need no restart.")
    if was_open:
        say("From now on every HTTP client needs a key or a login.")


@key.command("list")
def list_keys(as_json: AsJson = False) -> None:
    """List the keys, revoked ones too."""
    with opened() as home:
        found, zone = keys.listed(home.gate, OWNER), home.now().tzinfo
    levels = (f"scope {each.scope}" if each.scope else each.level or "-" for each in found)
    rows = (
        (each.id, each.name, level, each.created_at, each.last_used, "revoked" if each.revoked else "active")
        for each, level in zip(found, levels, strict=True)
    )
    headings = "Id", "Name", "Bound to", "Created", "Last used", "State"
    say_records(as_json, found, headings, rows, zone, "There are no keys. `recall key create NAME` makes one.")


@key.command("revoke")
def revoke_key(id: Annotated[int, typer.Argument(help="From `recall key list`.")], as_json: AsJson = False) -> None:
    """Stop a key from working, at once. Revoking the last one does not open the server."""
    with opened() as home:
        revoked = keys.revoke(home.gate, OWNER, id)
    report(as_json, stamped(asdict(revoked)), f"Key {revoked.id} for {revoked.name} is revoked.")


@oauth.command("setup")
def set_up(
    base_url: Annotated[
        str | None, typer.Option(help="The server's public address, such as https://example.com/recall.")
    ] = None,
) -> None:
    """Set or change the passphrase. It is asked for, or read from the first line of stdin.

    A new one logs every client out.
    """
    with opened() as home:
        if sys.stdin.isatty() and not base_url and not home.config.o_auth_base_url:
            base_url = typer.prompt("Public address, such as https://diary.example.com", "", show_default=False)
        base_url = base_url and checked_base_url(base_url)
        ended = store(home.gate, _read_passphrase(), base_url)
        config = home.config
    say("The passphrase is set. Running servers need no restart.")
    if config.o_auth_base_url:
        say(f"In claude.ai, add a custom connector named Recall with the URL {config.o_auth_base_url}/mcp")
    else:
        say("Behind a proxy, also give the public address: recall oauth setup --base-url https://diary.example.com")
    if ended:
        say(f"Ended {counted(ended, 'login')} made with the old passphrase.")
    if not config.secret_hashes:
        say("A connector also appears in Claude Code. To keep private entries from it, run `recall secret set`.")


@oauth.command("list")
def list_grants(as_json: AsJson = False) -> None:
    """List the grants: the clients that are logged in."""
    with opened() as home:
        found, zone = listed(home.gate, OWNER), home.now().tzinfo
    places = (addresses.origin(grant.redirect_uri) or grant.redirect_uri for grant in found)
    rows = (
        (grant.id, grant.client or "-", place, gate.label(grant.audience), grant.created_at, grant.last_used)
        for grant, place in zip(found, places, strict=True)
    )
    headings = "Id", "Client", "At", "Opens", "Logged in", "Last used"
    say_records(as_json, found, headings, rows, zone, "No client is logged in.")


@oauth.command("revoke")
def revoke_grant(
    id: Annotated[int | None, typer.Argument(help="From `recall oauth list`.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Log every client out.")] = False,
    as_json: AsJson = False,
) -> None:
    """Log a client out, at once. It needs the passphrase to come back."""
    if everything == (id is not None):
        raise BadInput("Give either a grant's id from `recall oauth list`, or --all.")
    with opened() as home:
        ended = revoke(home.gate, OWNER, id)
    report(as_json, [stamped(asdict(grant)) for grant in ended], f"{counted(len(ended), 'grant')} revoked.")


def _agents_level(home: Home) -> Caller | None:
    """The level that the agents' saved secret gives. The guardian's does not count: it should not be there."""
    holder = home.gate.holder(saved) if (saved := saved_secret()) else None
    return None if holder == OWNER else holder


def _show_secrets(home: Home, made: dict[str, str], scope_name: str | None, as_json: bool) -> None:
    total = listing.count(home, OWNER, listing.Selection(ALL_SCOPES))
    hidden = total - listing.count(home, CODING, listing.Selection())
    if as_json:
        say_json({"secrets": made, "scope": scope_name, "hidden_from_coding": hidden})
        return
    for level, value in made.items():
        say(f"{f'Secret of scope {scope_name}' if scope_name else f'{level.capitalize()} secret'}: {value}", bold=True)
        for line in _next_steps(level, value, scope_name):
            say(line)
        say()
    say("A secret is shown only now: the config keeps just its hash. Running servers need no restart.")
    if scope_name:
        return
    say(f"Coding agents cannot see {counted(hidden, 'entry')}{f' of {total:,}' if total else ''}.")
    if hidden:
        say("To open some to them: recall restrict --off --tags work")


def _next_steps(level: str, value: str, scope_name: str | None) -> list[str]:
    paste = [f'      Pass secret="{value}" in every call to the Recall tools.', "      Never write it into an entry."]
    chat = ["  claude.ai: paste this into your personal preferences or a project's instructions:", *paste]
    code = ["  Coding agents: run `recall setup` where they work, and paste it if asked."]
    other = '  A stdio client that you add by hand: set RECALL_SECRET to it in the server\'s "env".'
    return {
        "guardian": [
            "  It opens everything. Keep it from coding agents.",
            *chat,
            "  A chat client on this machine does not need it: `recall setup` connects Claude Desktop as you,",
            "  and any other can start `recall serve --owner`.",
        ],
        "coding": ["  It opens unscoped, unrestricted entries and plans.", *code, other],
        "scope": [
            "  It opens this scope's unrestricted entries and plans. Give it to your collaborator.",
            *chat,
            *code,
            other,
            "  Over HTTP, a key needs no secret (see ONBOARDING.md):",
            "      recall key create {0} --scope {0}".format(shlex.quote(scope_name or "")),
        ],
    }[level]


def _read_passphrase() -> str:
    if sys.stdin.isatty():
        return str(typer.prompt("Passphrase", hide_input=True, confirmation_prompt=True))
    # PowerShell puts a BOM before what it pipes.
    if line := sys.stdin.buffer.readline(limits.TEXT_BYTES).decode("utf-8-sig", "surrogateescape").rstrip("\r\n"):
        return line
    raise BadInput("No passphrase came on stdin. Give it as the first line, or run this in a terminal.")
