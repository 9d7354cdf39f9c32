"""`recall oauth`. Each command imports what it needs, so that a stdio server does not wait for it."""

import sys
from dataclasses import asdict
from typing import Annotated

import typer

from diary import addresses, limits
from diary.access import endpoints, grants, passphrase
from diary.access.caller import OWNER
from diary.cli.tables import say_table, stamped
from diary.cli.terminal import AsJson, opened, say, say_json
from diary.errors import BadInput
from diary.words import counted

oauth = typer.Typer(help="The login for claude.ai and other OAuth clients.", no_args_is_help=True)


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
        base_url = base_url and passphrase.checked_base_url(base_url)
        ended = passphrase.store(home.gate, _read_passphrase(), base_url)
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
        found, zone = grants.listed(home.gate, OWNER), home.now().tzinfo
    if as_json:
        say_json([stamped(asdict(grant)) for grant in found])
    elif not found:
        say("No client is logged in.")
    else:
        rows = [
            (
                grant.id,
                grant.client or "-",
                addresses.origin(grant.redirect_uri) or grant.redirect_uri,
                endpoints.label(grant.audience),
                grant.created_at,
                grant.last_used,
            )
            for grant in found
        ]
        say_table(("Id", "Client", "At", "Opens", "Logged in", "Last used"), rows, zone)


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
        ended = grants.revoke(home.gate, OWNER, id)
    if as_json:
        say_json([stamped(asdict(grant)) for grant in ended])
    else:
        say(f"{counted(len(ended), 'grant')} revoked.")


def _read_passphrase() -> str:
    if sys.stdin.isatty():
        return str(typer.prompt("Passphrase", hide_input=True, confirmation_prompt=True))
    # PowerShell puts a BOM before what it pipes.
    if line := sys.stdin.buffer.readline(limits.TEXT_BYTES).decode("utf-8-sig", "surrogateescape").rstrip("\r\n"):
        return line
    raise BadInput("No passphrase came on stdin. Give it as the first line, or run this in a terminal.")
