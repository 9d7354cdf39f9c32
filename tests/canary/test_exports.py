"""Every format that `recall export` offers."""

import json
from typing import get_args

import pytest

from diary import records
from diary.exports.export import Format
from tests.canary import planting
from tests.canary.world import FIELDS, in_file, leaked, marks
from tests.support.importing import command, refusal

# Formats that a scope cannot have, with the words of the refusal.
THE_OWNERS_ALONE = {"csv": "belongs to no scope"}


def exported(target, *flags):
    command("export", target, *flags)
    files = (path for path in (target, *target.rglob("*")) if path.is_file())
    return "\n".join(f"{path.relative_to(target)} {in_file(path.read_bytes())}" for path in files)


@pytest.mark.parametrize("kind", get_args(Format))
def test_a_scopes_export_holds_its_own_and_nothing_else(planted, tmp_path, kind):
    owners = exported(tmp_path / "all", "--format", kind)
    assert not leaked(owners, "owner")
    assert "canaryowner" in owners, f"The owner's {kind} export has no mark. Plant what it holds in planting.py."
    if kind in THE_OWNERS_ALONE:
        assert THE_OWNERS_ALONE[kind] in refusal("export", tmp_path / "theirs", "--format", kind, "--scope", "orchard")
        return
    theirs = exported(tmp_path / "theirs", "--format", kind, "--scope", "orchard")
    assert "canaryorchardplan" in theirs and not leaked(theirs, "orchard")
    if kind == "pdf":
        assert marks(theirs) >= {f"canaryorchard{field}" for field in ("content", "tag", "summary", "file", "photo")}
        assert not {"canaryownertrash", "canaryownerrevision", "canaryowneroldplan"} & marks(owners)
    if kind == "jsonl":
        fields = *FIELDS, "file", "bytes", "caption", *planting.MEMORY_FIELDS, *planting.MAP_FIELDS, "agent", "account"
        fields += *planting.FACT_FIELDS, *planting.AGENDA_FIELDS
        assert marks(theirs) == {f"canaryorchard{field}" for field in fields}
        assert {"canaryownermigraine", "canaryownerbefore", "canarymeadowbytes"} < marks(owners)


def test_every_kind_of_record_is_planted_and_a_scope_gets_only_those_that_name_readers(planted):
    def types(*flags):
        return {json.loads(line)["type"] for line in command("export", "-", *flags).splitlines()[1:]}

    kinds = records.by_line()
    assert types() == kinds.keys(), "Plant a record of each kind in planting.py."
    assert all(kinds[name].has_readers for name in types("--scope", "orchard"))
