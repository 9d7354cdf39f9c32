"""What is hidden leaves no trace, even where it was written to clash with, outrank or crowd out what is not.

The sweeps compare a diary with a copy from which the hidden rows were deleted. These compare it with one that never had
them, and so also catch what a hidden write does to the rest.
"""

import json
import re
import shutil
from contextlib import contextmanager

import pytest

from diary.access.caller import CODING as A_CODER
from diary.access.caller import OWNER as THE_OWNER
from diary.errors import Refused
from diary.health.migraine import history, report
from diary.journal import entries
from tests.canary import planting
from tests.health.support import TODAY, ago, store
from tests.support import CODING, GUARDED, ORCHARD, OWNER, configure, in_process
from tests.support.http import OAUTH, serving
from tests.support.memory import agent_in, make_repo
from tests.support.web import signed_in, words

CLOSED = ["/year?scope=*", "/year?scope=meadow", *(f"/year?by={by}" for by in ("mood", "sleep", "migraine"))]


@pytest.fixture
def owner_of(tmp_path, empty_database):
    """Opens a new diary of that name, for an agent with the guardian secret."""
    repo = make_repo(tmp_path / "shop")

    @contextmanager
    def opened(name):
        configure(tmp_path / name, **GUARDED, **OAUTH)
        shutil.copy(empty_database, tmp_path / name)
        with in_process(tmp_path / name) as session, agent_in(repo, session.home) as agent:
            yield agent.using(OWNER)

    return opened


@pytest.mark.parametrize(("secret", "scope"), [(CODING, None), (ORCHARD, "orchard")])
def test_the_year_counts_only_a_lesser_callers_own_entries(folder, clock, guarded, secret, scope):
    with serving(folder, clock) as site, signed_in(site, secret) as lesser:

        def write(day, **audience):
            entries.write(site.home, THE_OWNER, "canaryownercontent", source="test", date=str(day), **audience)

        def seen():
            return {path: (found.status_code, found.text) for path in ["/year", *CLOSED] if (found := lesser.get(path))}

        write(TODAY, scope=scope, restricted=False)
        before = seen()
        for day in (TODAY, ago(1)):
            for other in (None, "orchard", "meadow"):
                write(day, scope=other, restricted=True)
                write(day, scope=other, restricted=other == scope)
        guarded.call("health", action="log_migraine", secret=OWNER)
        store(site.home, {TODAY: {"sleep": 200, "mood": 1}})

        assert seen() == before
        assert {before[path][0] for path in CLOSED} == {403}
        year = before["/year"][1]
        assert re.findall(r"\d+ \w+ 2026: \d entr\w+", year) == ["5 March 2026: 1 entry"]
        assert "by=" not in year and "/health" not in year and "meadow" not in year


def test_the_doctors_report_is_refused_to_a_lesser_caller_below_the_doors_too(diary):
    diary.call("health", action="log_migraine")
    with pytest.raises(Refused):
        report.gather(diary.home, A_CODER, TODAY, 6)
    with pytest.raises(Refused):
        history.between(diary.home, A_CODER, None, TODAY)


def test_hidden_memories_make_no_duplicate_reversal_rejection_count_stage_or_order(owner_of):
    def transcript(name, hidden):
        with owner_of(name) as owner:
            coding = owner.using(CODING)
            for audience in hidden:
                owner.do("batch", content=json.dumps([f"walnut {number}" for number in range(30)]), **audience)
                owner.correct("use pnpm instead of npm", **audience)
                owner.do("reject", id=owner.correct("never use em dashes", **audience))
                owner.add("prefer small functions", "review", session="a", **audience)
            replies = [
                *(coding.do("correct", content=rule) for rule in ("use npm instead of pnpm", "never use em dashes")),
                *(coding.do("review", content="prefer small functions", session=session) for session in "bc"),
                *(coding.do("save", content=text) for text in ("walnut 1", "hazel 1")),
                coding.ask(query="hazel walnut"),
                coding.pack("hazel walnut"),
                *map(coding.ask, ("quality", "workspaces", "compile")),
            ]
            assert not hidden or "use pnpm instead of npm" in owner.ask(type="rule", status="active")
        return re.sub(r"(#|id=|reject |confirm )\d+", "#", "\n".join(replies))

    assert transcript("with", [{"restricted": True}, {"scope": "orchard"}]) == transcript("without", [])


def test_hidden_memories_and_past_work_change_no_name_count_or_order_on_the_map(owner_of, tmp_path):
    def shown(name, hidden):
        with owner_of(name) as owner:
            planting.plant_map(owner, [("coding", {}), *hidden])
            readers = ["coding", *["owner"] * bool(hidden)]
            planting.plant_past_work(owner.home, tmp_path / f"{name}-projects", tmp_path / "shop", readers)
            if hidden:
                owner.do("batch", content=json.dumps([f"npm and z{n}.py" for n in range(60)]), restricted=True)
                owner.do("link", id=owner.add("shared.py is secret", restricted=True), to=4)
            with serving(tmp_path / name) as site, signed_in(site, CODING) as lesser:
                lists = "", "/review", "/quality", "/map", "/sessions", "/4", "/7", "/map?about=npm"
                lists += ("/topic?topic=npm",)
                pages = [words(lesser.read(f"/memory{path}")) for path in lists]
            asked = [{"action": "graph", "id": id} for id in range(3, 8)]
            asked += [{"action": action, "workspace": "*"} for action in ("topics", "graph", "tasks")]
            asked += [{"action": one, "query": name} for one in ("graph", "topics") for name in ("pnpm", "shared.py")]
            # A task's fingerprint differs from one diary to the next.
            return [*pages, *(re.sub(r"\.[0-9a-f]{8}\b", "", owner.using(CODING).ask(**one)) for one in asked)]

    assert shown("with", [("owner", {"restricted": True}), ("orchard", {"scope": "orchard"})]) == shown("without", [])
