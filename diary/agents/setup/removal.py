"""All that setup and the daemon wrote, for erasing it. Neither needs the config or database."""

from pathlib import Path

from diary.agents.setup import daemon, desktop, ledger, level, run
from diary.errors import RecallError


def listed(folder: Path) -> list[str]:
    book, service = ledger.read(folder), daemon.installed(folder)
    outcomes = run.take_out(folder, book, [record.place for record in book.records], dry_run=True)
    lines = [f"Recall's {each.place.part} in {each.place.path}" for each in outcomes if each.state != "absent"]
    if service:
        lines.append(f"the {service.manager.name} service in {service.manager.path()}")
    if run.holds_our_secret(book):
        lines.append(f"the hooks' secret in {level.secret_path()}")
    return lines


def in_home(folder: Path) -> list[Path]:
    """What they keep in the home folder itself. `remove` leaves these."""
    own = (folder / name for name in (ledger.FILE, desktop.FILE, "setup.lock", "daemon.log"))
    return [*own, *folder.glob(f"{ledger.BACKUPS}/*-*-*.bak")]


def remove(folder: Path) -> list[str]:
    """Returns what could not be removed, and why. It needs the backups in `folder`, so call it before that goes."""
    problems = []
    try:
        if service := daemon.installed(folder):
            daemon.uninstall(service)
    except RecallError as error:
        problems.append(str(error))
    if (folder / ledger.FILE).exists():
        with ledger.editing(folder) as book:
            outcomes = run.take_out(folder, book, [record.place for record in book.records])
            if run.holds_our_secret(book):
                level.secret_path().resolve().unlink()
            book.secret = None
        problems += [each.problem for each in outcomes if each.problem]
    return problems
