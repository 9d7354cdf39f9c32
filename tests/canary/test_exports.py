import io
from typing import get_args

import pytest

from diary.access.caller import OWNER as THE_OWNER
from diary.journal import attachments, entries
from diary.transfer.exports.exporting import Format
from tests.canary.world import AUDIENCES, FIELDS, LESSER, leaked, marks, plant
from tests.support import OWNER
from tests.support.importing import command


@pytest.fixture
def last_entry(guarded):
    last = plant(guarded)
    guarded.call("health", action="log_migraine", notes="canaryownermigraine", secret=OWNER)
    for reader, audience in AUDIENCES:
        guarded.call("memory", content=f"canary{reader}memory", secret=OWNER, **audience)
    for number in range(1, last + 1):
        audience = entries.get(guarded.home, THE_OWNER, number).audience
        reader = "owner" if audience.restricted else audience.scope or "coding"
        kept = attachments.keep(guarded.home, io.BytesIO(f"canary{reader}bytes".encode()))
        with guarded.home.db.write() as conn:
            attachments.add(conn, number, f"canary{reader}file.png", *kept)
    return last


def everything_in(folder):
    return "\n".join(f"{path.name} {path.read_text()}" for path in folder.rglob("*") if path.is_file())


def test_a_scopes_export_holds_its_own_and_nothing_else(last_entry, tmp_path):
    for kind in set(get_args(Format)) - {"csv"}:
        command("export", tmp_path / kind, "--format", kind, "--scope", "orchard")
        assert "canaryorchardplan" in everything_in(tmp_path / kind)
        assert not leaked(everything_in(tmp_path / kind), "orchard")
    assert marks(everything_in(tmp_path / "jsonl")) == {
        f"canaryorchard{field}" for field in (*FIELDS, "file", "bytes", "memory")
    }
    command("export", tmp_path / "all")
    assert {"canaryownermigraine", "canaryownerbefore", "canarymeadowbytes"} < marks(everything_in(tmp_path / "all"))


def test_an_attachments_name_shows_only_with_its_entry(guarded, last_entry):
    for secret, reader in ((secret, reader) for secret, reader in LESSER.items() if reader):
        seen = " ".join(guarded.attempt("diary", action="get", id=n + 1, secret=secret)[1] for n in range(last_entry))
        assert not leaked(seen, reader)
        assert f"canary{reader}file" in seen
