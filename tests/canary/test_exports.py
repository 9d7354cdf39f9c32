"""Every format that `recall export` offers."""

from typing import get_args

import pytest

from diary.transfer.exports.exporting import Format
from tests.canary import planting
from tests.canary.world import FIELDS, leaked, marks
from tests.support.importing import command, refusal

# Formats that a scope cannot have, with the words of the refusal.
THE_OWNERS_ALONE = {"csv": "belongs to no scope"}


def exported(target, *flags):
    command("export", target, *flags)
    files = (path for path in target.rglob("*") if path.is_file())
    return "\n".join(f"{path.relative_to(target)} {path.read_text()}" for path in files)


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
    if kind == "jsonl":
        fields = *FIELDS, "file", "bytes", *planting.MEMORY_FIELDS, *planting.MAP_FIELDS, "agent", "account"
        assert marks(theirs) == {f"canaryorchard{field}" for field in fields}
        assert {"canaryownermigraine", "canaryownerbefore", "canarymeadowbytes"} < marks(owners)
