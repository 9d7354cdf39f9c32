"""`recall rohlik`."""

from typing import Annotated

import typer

from diary.cli.terminal import opened, say
from diary.grocery import codes

rohlik = typer.Typer(help="Groceries from Rohlik and its sibling shops.", no_args_is_help=True)
totp = typer.Typer(help="The authenticator whose codes approve a checkout.", no_args_is_help=True)
rohlik.add_typer(totp, name="totp")


@totp.command("setup")
def setup(
    replace: Annotated[bool, typer.Option("--replace", help="Take the place of the enrolled authenticator.")] = False,
) -> None:
    """Enrol an authenticator app by QR code. Without one, checkout is refused."""
    import segno

    with opened() as home:
        key, uri = codes.enrol(home.config_file, replace=replace)
        offered = home.config.offers("rohlik")
    say("Scan this with an authenticator app. Keep it out of chats: whoever has it can approve orders.\n")
    segno.make_qr(uri).terminal(compact=True)
    say(f"\nOr enter this key by hand: {key}", bold=True)
    say(uri, dim=True)
    say(f"\nIt is saved as {codes.CONFIG_KEY} in config.json, and wins over ${codes.VARIABLE}.")
    say("Running servers need no restart.")
    if not offered:
        say("The grocery tools are off: set rohlikUsername and rohlikPassword, and name rohlik in any tools list.")
