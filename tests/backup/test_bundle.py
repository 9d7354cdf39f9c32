import gzip
import json
import shutil
import stat
import zipfile

import pytest

from diary.access import keys, scopes, secrets
from diary.access.caller import OWNER as THE_OWNER
from diary.backup import bundle
from diary.config import ConfigFile
from diary.errors import BadInput
from diary.health.sync import fitbit
from integrations.google_health.oauth import App, Grant
from tests.backup.support import attach, restore, sql, texts
from tests.support import FIXTURES, GUARDED, ORCHARD, OWNER, configure, in_process, recall, recall_json
from tests.support.importing import command, zipped

SIGN_IN = fitbit.SignIn(Grant(App("id", "secret"), "refresh", ["sleep"]), None)
CREDENTIALS = {
    "rohlikPassword": "hunter-xyzzy",
    "rohlikTotpSecret": "XYZZYXYZZYXYZZYX",
    "notifyUrls": ["json://me:xyzzy@127.0.0.1:1/"],
    "syncKey": "xyzzy-key",
    "mcpProxies": [{"prefix": "notes", "target": "https://notes.example/xyzzy/mcp"}],
    "weatherBaseUrl": "http://me:xyzzy@127.0.0.1:1",
}


@pytest.fixture
def packed(guarded, tmp_path):
    guarded.write("walnut", secret=OWNER)
    return bundle.pack(guarded.home, THE_OWNER, tmp_path / "diary.zip").path


def repack(path, changes, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()} | changes
    with zipfile.ZipFile(path, "w", method) as archive:
        for name, data in members.items():
            if data is not None:
                archive.writestr(name, data)


def test_a_server_keeps_its_address(folder, packed):
    configure(folder, **GUARDED, oAuthBaseUrl="https://example.com/recall")
    restore(folder, packed)
    assert json.loads((folder / "config.json").read_text())["oAuthBaseUrl"] == "https://example.com/recall"


def test_a_bundle_moves_everything_to_a_machine_with_other_paths(folder, tmp_path):
    old, new, file = tmp_path / "old-disk", tmp_path / "new-home", tmp_path / "diary.zip"
    old.mkdir()
    (old / "me.md").write_text("Call me Jana.")
    places = {"DatabasePath": "diary.db", "promptFile": "me.md", "tokenKeyPath": "key", "modelPath": "model"}
    configure(folder, **GUARDED, tierHotDays=3, **{key: str(old / name) for key, name in places.items()})
    with in_process(folder) as session:
        photo = attach(session.home, session.write("walnut", secret=OWNER), b"pixels")
        _, key = keys.create(session.home.gate, "laptop")
        fitbit.save(session.home.config_file, SIGN_IN)
        assert recall_json("backup", "--to", file)["attachments"] == 1
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    shutil.rmtree(old)
    shutil.rmtree(folder)

    told = recall("restore", file, RECALL_HOME=str(new)).stdout
    assert "Restored 1 entry and 1 attachment" in told and "laptop" in told and "modelPath" in told
    assert not old.exists()
    modes = {path: stat.S_IMODE(path.stat().st_mode) for path in [new, *new.rglob("*")]}
    assert modes == {path: 0o700 if path.is_dir() else 0o600 for path in modes}
    with in_process(new) as session:
        assert "needs a secret" in session.refusal("diary_search")
        context = session.call("diary_search", secret=OWNER)
        assert context.startswith("Call me Jana.") and "walnut" in context
        assert session.home.config.tier_hot_days == 3 and keys.use(session.home.gate, key)
        assert not fitbit.exist(session.home.config_file)
    assert (new / "attachments" / photo.name).read_bytes() == b"pixels"


def test_an_old_bundle_brings_back_no_secret_and_no_scope(packed, guarded, folder, clock):
    gate = guarded.home.gate
    renewed = secrets.renew(gate.config_file, gate.db, ["guardian"])["guardian"]
    scopes.remove(gate, THE_OWNER, "orchard")
    configure(folder, tierHotDays=2)
    before = (folder / "config.json").read_text()
    report = restore(folder, packed)
    assert [guarded.attempt("diary_search", secret=each)[0] for each in (OWNER, ORCHARD, renewed)] == [
        False,
        False,
        True,
    ]
    assert guarded.home.config.tier_hot_days == 7 and "secrets and scopes stay" in report.notes[0]
    assert report.replaced.with_name(f"{report.replaced.name}.config.json").read_text() == before

    restore(folder, packed, with_access=True)
    assert [guarded.attempt("diary_search", secret=each)[0] for each in (OWNER, ORCHARD)] == [True, False]


@pytest.mark.parametrize("with_access", [False, True])
def test_a_bundle_without_secrets_takes_none_away(diary, folder, tmp_path, with_access):
    file = bundle.pack(diary.home, THE_OWNER, tmp_path).path
    configure(folder, **GUARDED)
    restore(folder, file, with_access=with_access)
    assert [diary.attempt("diary_search", secret=each)[0] for each in (None, OWNER)] == [False, True]


def test_the_owners_prompt_file_is_not_written_over(diary, folder, tmp_path):
    mine = tmp_path / "me.md"
    mine.write_text("then")
    configure(folder, promptFile=str(mine))
    file = bundle.pack(diary.home, THE_OWNER, tmp_path / "diary.zip").path
    restore(folder, file)
    assert diary.home.config.prompt_file == str(mine)
    mine.write_text("now")
    restore(folder, file)
    assert (mine.read_text(), diary.home.config_file.prompt()) == ("now", "then")


@pytest.mark.parametrize(
    ("changes", "told"),
    [
        ({"../outside": b"x"}, "no place in a bundle"),
        ({"attachments/../../outside": b"x"}, "no place in a bundle"),
        ({"recall.db": None}, "lacks 'recall.db'"),
        ({"config.json": None}, "lacks 'config.json'"),
        ({"recall.db": b"rubbish" * 999}, "damaged"),
        ({"config.json": b'{"guardianSecretHsh": ""}'}, "settings cannot be used"),
        ({"config.json": b" " * 17_000_000}, "over the limit of 16 MB"),
        ({bundle.MANIFEST: None}, "recall import"),
        ({bundle.MANIFEST: b"[]"}, "damaged"),
        ({bundle.MANIFEST: json.dumps({"format": 2})}, "newer Recall"),
        ({f"attachments/{'0' * 64}": bytes(40_000_000)}, "past the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_bundle_changes_nothing(packed, guarded, folder, tmp_path, monkeypatch, changes, told):
    monkeypatch.setattr(bundle, "UNPACKED_BYTES", 20_000_000)
    guarded.write("since then", secret=OWNER)
    repack(packed, changes)
    with pytest.raises(BadInput, match=told):
        restore(folder, packed)
    assert texts(folder / "recall.db") == ["walnut", "since then"]
    assert not list(tmp_path.rglob("outside"))


@pytest.mark.parametrize("ruin", [lambda data: data[:-200], lambda data: data[:2000] + b"flipped" + data[2007:]])
def test_a_bundle_that_was_badly_copied_is_refused(packed, folder, ruin):
    packed.write_bytes(ruin(packed.read_bytes()))
    with pytest.raises(BadInput, match="damaged or cut short"):
        restore(folder, packed)


def test_only_a_bundle_is_written_over_and_only_if_asked(packed, guarded):
    with pytest.raises(BadInput, match="--replace"):
        bundle.pack(guarded.home, THE_OWNER, packed)
    with pytest.raises(BadInput, match="Choose another name"):
        bundle.pack(guarded.home, THE_OWNER, guarded.home.db.path, replace=True)
    assert bundle.pack(guarded.home, THE_OWNER, packed, replace=True).path == packed


@pytest.fixture
def signed_in(diary, folder):
    configure(folder, rohlikUsername="jana@example.com", **CREDENTIALS)
    fitbit.save(diary.home.config_file, SIGN_IN)
    sql(folder / "recall.db", "INSERT INTO settings VALUES ('web_totp_seed', 'xyzzy-seed')")
    return diary.home.config_file


def test_a_bundle_holds_no_credential_and_the_restore_says_what_to_set_again(signed_in, tmp_path, monkeypatch):
    file = tmp_path / "diary.zip"
    assert "Left out, to be set again" in command("backup", "--to", file)
    with zipfile.ZipFile(file) as archive:
        assert set(archive.namelist()) == {bundle.MANIFEST, "recall.db", "config.json"}
        assert [name for name in archive.namelist() if b"xyzzy" in archive.read(name).lower()] == []
    monkeypatch.setenv("RECALL_HOME", str(tmp_path / "new"))
    told = command("restore", file)
    remedies = {*CREDENTIALS} - {"rohlikTotpSecret"} | {"rohlik totp setup", "fitbit auth", "web totp setup"}
    assert [remedy for remedy in remedies if remedy not in told] == []
    assert json.loads((tmp_path / "new/config.json").read_text()) == {"rohlikUsername": "jana@example.com"}


def test_a_bundle_takes_no_credential_from_the_machine_that_has_it(signed_in, folder, tmp_path):
    before = json.loads(signed_in.path.read_text())
    command("backup", "--to", file := tmp_path / "diary.zip")
    repack(file, {"config.json": json.dumps({"rohlikBaseUrl": "https://other.example"})})
    assert "Set it again" not in command("restore", file)
    assert (json.loads(signed_in.path.read_text()), fitbit.load(signed_in)) == (before, SIGN_IN)
    assert sql(folder / "recall.db", "SELECT value FROM settings WHERE key = 'web_totp_seed'") == [("xyzzy-seed",)]


def test_an_earlier_releases_bundle_brings_its_credentials(signed_in, tmp_path, monkeypatch):
    files = {name: path.read_bytes() for name, path in bundle.places(signed_in).items()}
    files["recall.db"] = gzip.decompress((FIXTURES / "releases/0010/recall.db.gz").read_bytes())
    manifest = json.dumps({"format": 1, "created": "2026-03-05T13:07:00+00:00", "files": list(files)})
    file = zipped(tmp_path / "old.zip", files | {bundle.MANIFEST: manifest})
    monkeypatch.setenv("RECALL_HOME", str(new := tmp_path / "new"))
    assert "Set it again" not in command("restore", file)
    assert json.loads((new / "config.json").read_text()) == json.loads(signed_in.path.read_text())
    assert fitbit.load(ConfigFile(new)) == SIGN_IN and "canaryownercontent" in "".join(texts(new / "recall.db"))
