"""To a lesser caller, the year and the Health pages of a full diary look exactly like those of one without secrets."""

import re

import pytest

from diary.access.caller import OWNER
from diary.health import logbook
from diary.journal import entries
from tests.canary import world
from tests.health.support import TODAY, ago, store
from tests.support import CODING, GUARDED, ORCHARD, configure
from tests.support.http import OAUTH, serving
from tests.support.web import signed_in

HEALTH = [f"/health{path}" for path in ("", "/trends", "/migraine", "/cycle", "/insights", "/report", "/report.css")]
CLOSED = [*HEALTH, "/health/insights?about=canary", "/year?scope=*", "/year?scope=meadow"]
CLOSED += [f"/year?by={by}" for by in ("mood", "sleep", "migraine")]


@pytest.mark.parametrize(("secret", "scope"), [(CODING, None), (ORCHARD, "orchard")])
def test_a_lesser_caller_gets_only_their_own_entries(folder, clock, secret, scope):
    configure(folder, **GUARDED, **OAUTH)
    with serving(folder, clock) as site, signed_in(site, secret) as lesser, signed_in(site) as owner:

        def write(day, **audience):
            entries.write(site.home, OWNER, "canaryownercontent", source="test", date=str(day), **audience)

        def seen():
            return {path: (found.status_code, found.text) for path in ["/year", *CLOSED] if (found := lesser.get(path))}

        write(TODAY, scope=scope, restricted=False)
        before = seen()
        for day in (TODAY, ago(1)):
            for other in (None, "orchard", "meadow"):
                write(day, scope=other, restricted=True)
                write(day, scope=other, restricted=other == scope)
        logbook.migraine(site.home, OWNER, medication="canaryownerdose", notes="canaryownermigraine")
        logbook.periods(site.home, OWNER, [(ago(2), "canaryownerperiod")], "owner")
        store(site.home, {TODAY: {"sleep": 200, "mood": 1, "canaryownermetric": 1}})

        assert seen() == before
        assert {before[path][0] for path in CLOSED} == {403}
        year = before["/year"][1]
        assert re.findall(r"\d+ \w+ 2026: \d entr\w+", year) == ["5 March 2026: 1 entry"]
        assert "by=" not in year and "/health" not in year and "meadow" not in year
        assert world.marks("".join(owner.read(path) for path in HEALTH)) == {
            f"canaryowner{field}" for field in ("dose", "migraine", "metric")
        }
