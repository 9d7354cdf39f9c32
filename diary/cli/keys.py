"""`recall key`."""

from dataclasses import asdict
from typing import Annotated

import typer

from diary.access import admission, keys
from diary.access.caller import OWNER
from diary.cli.tables import say_table, stamped
from diary.cli.terminal import HOST, PORT, AsJson, opened, say, say_json

key = typer.Typer(help="API keys, which let a client in over HTTP.", no_args_is_help=True)

_OPENS = {
    None: "It opens the server and gives no level: what a call sees depends on its secret.",
    "privileged": "It opens everything, with no secret. Keep it from coding agents.",
    "coding": "It opens unscoped, unrestricted entries and plans, and no secret takes it further.",
    "scoped": "It opens that scope's unrestricted entries and plans, and no secret takes it further.",
    "sync": "It opens the health-sync routes and nothing else.",
}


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
    if made.level != keys.SYNC:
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
    if as_json:
        say_json([stamped(asdict(each)) for each in found])
    elif not found:
        say("There are no keys. `recall key create NAME` makes one.")
    else:
        rows = [
            (
                each.id,
                each.name,
                _binding(each),
                each.created_at,
                each.last_used,
                "revoked" if each.revoked else "active",
            )
            for each in found
        ]
        say_table(("Id", "Name", "Bound to", "Created", "Last used", "State"), rows, zone)


@key.command("revoke")
def revoke_key(id: Annotated[int, typer.Argument(help="From `recall key list`.")], as_json: AsJson = False) -> None:
    """Stop a key from working, at once. Revoking the last one does not open the server."""
    with opened() as home:
        revoked = keys.revoke(home.gate, OWNER, id)
    if as_json:
        say_json(stamped(asdict(revoked)))
    else:
        say(f"Key {revoked.id} for {revoked.name} is revoked.")


def _binding(bound: keys.Key) -> str:
    return f"scope {bound.scope}" if bound.scope else bound.level or "-"
