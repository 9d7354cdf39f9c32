import json

import pytest

from diary.config import ConfigFile
from diary.errors import ConfigError
from diary.resident import link
from tests.support import GUARDED, OWNER, configure, in_process, recall, sha256


def read(folder, text):
    folder.mkdir(exist_ok=True)
    (folder / "config.json").write_bytes(text if isinstance(text, bytes) else text.encode())
    return ConfigFile(folder).current()


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ('{\n"tierHotDays": 7,\n}', "line 3"),
        ("", "line 1"),
        ("[]", "JSON object"),
        ('{"gaurdianSecretHash": "x"}', "'gaurdianSecretHash'. Did you mean 'guardianSecretHash'"),
        ('{"scopes": [{"name": "a", "secret": "x"}]}', "scopes[0]: unknown key 'secret'. Did you mean 'secretHash'"),
        ('{"scopes": [{"name": "a"}]}', "scopes[0].secretHash"),
        ('{"guardianSecretHash": ""}', "guardianSecretHash: must be a SHA-256"),
        ('{"codingSecretHash": "$argon2id$broken"}', "codingSecretHash: must be"),
        ('{"tierHotDays": "7"}', "tierHotDays"),
        ('{"tierHotDays": 100}', "tierWarmDays"),
        ('{"tools": ["dairy"]}', "tools[0]"),
        ('{"timezone": "Europe/Prag"}', "Europe/Prague"),
        ('{"tierHotDays": 1, "TierHotDays": 2}', "twice"),
        (json.dumps({"guardianSecretHash": sha256("a"), "codingSecretHash": sha256("a")}), "the same"),
        ("{}".encode("utf-16"), "UTF-8"),
        ("[" * 100_000, "config.json"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_broken_config_names_its_fault(folder, text, named):
    with pytest.raises(ConfigError) as error:
        read(folder, text)
    assert named in str(error.value)


def test_keys_match_in_any_case_after_a_bom(folder):
    text = json.dumps({"TIERHOTDAYS": 3, "Scopes": [{"Name": "a", "SecretHash": sha256("x")}], "OAuthBaseUrl": None})
    config = read(folder, "\ufeff" + text)
    assert (config.tier_hot_days, config.scopes[0].name) == (3, "a")


def test_the_originals_keys_are_accepted_and_its_memory_is_dropped_once(folder):
    scope = {"name": "a", "secretHash": sha256("x"), "memory": {"on": True}}
    configure(folder, memory={"x": 1}, scopes=[scope], tools=["diary", "health", "rohlik"], rohlikUsername="me")
    configure(folder, oAuthPassphraseHash=sha256("y"), mcpProxies=[{"prefix": "p", "target": "http://127.0.0.1:1"}])
    before = json.loads((folder / "config.json").read_text())
    assert "`memory` settings are unused" in recall("day").stderr
    del before["memory"], before["scopes"][0]["memory"]
    assert json.loads((folder / "config.json").read_text()) == before
    assert "memory" not in recall("day").stderr


def test_a_config_that_cannot_be_upgraded_still_opens(folder):
    configure(folder, Memory={"x": 1})
    (folder / "config.lock").mkdir()
    assert "Cannot upgrade" in recall("day").stderr


@pytest.mark.parametrize("text", ["", "[]", "{}", '{"weather_location": null}', '{"weather_location": {"lat": 99}}'])
def test_a_fitbit_file_without_a_place_changes_nothing(folder, text):
    configure(folder, timezone="UTC")
    before = (folder / "config.json").read_text()
    (folder / "fitbit.json").write_text(text)
    recall("day")
    assert (folder / "config.json").read_text() == before


def test_a_syntax_error_stops_the_server_before_it_touches_anything(folder):
    """The original ignored it, and ran without secrets."""
    folder.mkdir()
    (folder / "config.json").write_text(json.dumps(GUARDED)[:-1])
    done = recall(fails=True)
    assert "not valid JSON at line 1" in done.stderr
    # A window takes the lock before anything has read the config.
    left = {path.name: path.read_text() for path in folder.iterdir()}
    assert (done.stdout, left) == ("", {"config.json": json.dumps(GUARDED)[:-1], link.LOCK: ""})


def test_a_config_broken_while_serving_refuses_every_call_until_it_is_mended(folder, guarded):
    (folder / "config.json").write_text("{")
    assert "not valid JSON" in guarded.refusal("diary_search", secret=OWNER)
    (folder / "config.json").write_text(json.dumps(GUARDED))
    assert "Current time" in guarded.call("diary_search", secret=OWNER)


def test_a_link_to_a_missing_config_is_not_an_empty_config(folder):
    folder.mkdir()
    (folder / "config.json").symlink_to(folder / "gone.json")
    with pytest.raises(ConfigError, match="link"):
        ConfigFile(folder).current()


def test_paths_expand_and_the_prompt_file_wins(folder, tmp_path):
    (tmp_path / "prompt.md").write_text("\ufeffFrom the file")
    configure(folder, databasePath="~/elsewhere/my.db", promptFile="~/prompt.md", systemPrompt="Inline")
    with in_process(folder) as session:
        assert session.call("diary_search").startswith("From the file\n")
    assert (tmp_path / "elsewhere/my.db").exists()
    (tmp_path / "prompt.md").unlink()
    assert "promptFile" in recall(fails=True).stderr


def test_the_diary_tools_can_be_switched_off(folder, diary):
    configure(folder, tools=["memory"])
    assert not [tool for tool in diary.tools() if tool.name.startswith("diary")]
    assert "no tool" in diary.refusal("diary", content="x")
