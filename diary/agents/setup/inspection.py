"""Whether an agent's files hold what setup would write now."""

import shutil
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from diary.agents.setup import advice, catalog, desktop, ledger, wiring
from diary.agents.setup.catalog import Place
from diary.agents.setup.checks import Check, examined
from diary.agents.setup.launch import Launch
from diary.agents.setup.wiring import Wiring
from diary.errors import RecallError

_PARTS = {"server": "The MCP entry", "hooks": "The hooks", "rules": "The rules block"}


def agents(launch: Launch, *, secret_hook: bool | None, fix: bool) -> Iterator[Check]:
    try:
        book = ledger.read(launch.folder)
    except RecallError as error:
        yield Check("agents", "fail", str(error))
        return
    has_key = bool(desktop.saved(launch.folder, launch.remote))
    trial, seen = Wiring(launch, book, dry_run=True, secret_hook=secret_hook, has_desktop_key=has_key), False
    for agent in catalog.agents().values():
        recorded = [record.place for record in book.records if record.place.agent == agent.name]
        # An agent or a project that has been removed since is not brought back.
        places = [place for place in recorded if (place.project.exists() if place.project else agent.installed)]
        if agent.installed and all(place.project for place in places):
            own = catalog.places(agent)
            if any(trial.install(place).state != "added" for place in own):
                places += own
            elif not places:
                yield Check(
                    agent.name, "warn", f"Recall is not set up in it. `recall setup --agent {agent.name}` does that."
                )
        elif agent.installed:
            # Setup records only what it wrote, and so not an entry of the owner's that it kept.
            unrecorded = [place for place in catalog.places(agent) if place not in places]
            places += [place for place in unrecorded if trial.install(place).state == "kept"]
        seen = seen or agent.installed or bool(places)
        for place in places:
            yield examined(agent.name, partial(_look, trial, place, ours=place in recorded), fix=fix)
    if not seen:
        yield Check("agents", "skip", "None was found.")


def _look(trial: Wiring, place: Place, *, ours: bool) -> Check:
    """`ours` says that this home folder's setup wrote there. Only then does mending open nothing new."""
    outcome, where = trial.install(place), f"{_PARTS[place.part]} in {place.path}"
    if outcome.problem:
        return Check(place.agent, "fail", outcome.problem)
    if outcome.state == "absent" and trial.launch.remote:
        return Check(place.agent, "skip", advice.desktop_lacks_key(trial.launch.remote))
    if outcome.state == "kept":
        risk = advice.risk_of_kept(place.agent, trial.launch.remote)
        return Check(place.agent, "warn", f"{where}: yours, and it {risk}. See `recall setup --replace`.")
    if outcome.state == "unchanged":
        return Check(place.agent, "ok", f"{where}.")
    mend = partial(_mend, trial, place) if ours else None
    other = "" if ours else f" `recall setup --agent {place.agent}` writes it for this diary."
    if gone := [program for program in wiring.programs(place) if not shutil.which(program)]:
        return Check(place.agent, "fail", f"{where}: {gone[0]} is no longer there.{other}", mend)
    fault = "missing" if outcome.state == "added" else "not what setup would write now"
    return Check(place.agent, "fail" if ours else "warn", f"{where}: {fault}.{other}", mend)


def _mend(trial: Wiring, place: Place) -> None:
    with ledger.editing(trial.launch.folder) as book:
        if problem := replace(trial, book=book, dry_run=False).install(place).problem:
            raise RecallError(problem)
