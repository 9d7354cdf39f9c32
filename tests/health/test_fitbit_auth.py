import json
import os
import subprocess

import pytest
import requests

from diary.config import GOOGLE_TOKEN
from diary.errors import BadInput
from tests.health.support import TODAY, sign_in, stored
from tests.standins.google_health import ACTIVITY, CLIENT, REFRESH_TOKEN, SLEEP, error
from tests.support import RECALL, configure, on_disk


def auth(tmp_path, answer):
    """Runs the installed command. `answer` gets the address it prints, and returns what the owner pastes."""
    (file := tmp_path / "client.json").write_text(json.dumps(CLIENT))
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(
        [RECALL, "fitbit", "auth", file, "--no-browser"], text=True, env=os.environ, **pipes
    ) as process:
        said = ""
        while not (line := process.stdout.readline()).startswith("http"):
            assert line, process.stderr.read()
            said += line
        process.stdin.write(answer(line.strip()))
        process.stdin.flush()
        return process.wait(), said + process.stdout.read(), process.stderr.read()


def redirect(address):
    return requests.get(address, allow_redirects=False).headers["Location"]


@pytest.mark.slow
def test_a_browser_on_this_machine_finishes_the_sign_in_by_itself(google, tmp_path, folder, cli):
    def browse(address):
        assert "close this tab" in requests.get(address).text
        return ""

    code, said, errors = auth(tmp_path, browse)
    assert (code, errors) == (0, "")
    assert said.index("Recall will read your sleep") < said.index("Open this address") < said.index("Signed in")
    files = on_disk(folder)
    assert REFRESH_TOKEN.encode() not in files and b"client-secret-1" not in files
    assert {path.stat().st_mode & 0o777 for path in folder.glob("google-health.*")} == {0o600}
    google.wear(TODAY, TODAY)
    assert cli.json("fitbit", "sync")["days_changed"] == 1


def test_on_a_server_the_address_is_pasted_and_a_seven_day_token_is_pointed_out(google, tmp_path):
    google.token_extras = {"refresh_token_expires_in": 604799}
    code, said, errors = auth(tmp_path, lambda address: f"\n {redirect(address)} \n")
    assert code == 0 and "Signed in" in said
    assert "lasts only 7 days" in errors and "publish the app" in errors


@pytest.mark.slow
def test_the_answer_to_another_sign_in_is_refused(google, tmp_path, folder):
    code, _, errors = auth(tmp_path, lambda address: redirect(address).replace("state=", "state=x") + "\n")
    assert code == 1 and "not the answer to this sign-in" in errors
    assert not (folder / GOOGLE_TOKEN).exists() and not google.asked("/token")


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda google: setattr(google, "denies", True), "access_denied"),
        (lambda google: setattr(google, "granted", []), "no kind of data was ticked"),
        (lambda google: setattr(google, "token_extras", {"refresh_token": None}), "no lasting token"),
        (lambda google: google.fail("/token", 401, {"error": "invalid_client"}), "refuses the OAuth client"),
        (lambda google: google.fail("/token", 400, {"error": "invalid_request"}), "refuses the OAuth client"),
        (lambda google: google.fail("/token", 410, {"errors": [], "success": False}), "answered 410"),
        (
            lambda google: google.fail("identity", *error(400, "FAILED_PRECONDITION", "ACCOUNT_NOT_LINKED")),
            "no Google Health",
        ),
    ],
)
def test_a_failed_sign_in_says_why_and_keeps_the_earlier_one(signed_in, diary, folder, spoil, cause):
    before = (folder / GOOGLE_TOKEN).read_bytes()
    spoil(signed_in)
    with pytest.raises(BadInput, match=cause):
        sign_in(diary.home, signed_in)
    assert (folder / GOOGLE_TOKEN).read_bytes() == before


@pytest.mark.parametrize(
    ("content", "cause"), [('{"web": {}}', "of type Web"), ("[]", "not the JSON"), ("<", "not the JSON")]
)
def test_a_wrong_client_file_is_named(google, cli, tmp_path, content, cause):
    (tmp_path / "client.json").write_text(content)
    assert cause in cli.failure("fitbit", "auth", tmp_path / "client.json", "--no-browser")


def test_without_a_sign_in_both_commands_say_what_to_do(google, cli, health):
    assert "recall fitbit auth FILE" in cli.failure("fitbit", "auth", "--no-browser")
    assert "run `recall fitbit auth`" in cli.failure("fitbit", "sync")
    assert not health().startswith("Fitbit")


def test_unticked_kinds_are_not_asked_for_and_replies_say_so(google, diary, cli, health):
    google.granted = [SLEEP, ACTIVITY]
    google.wear(TODAY, TODAY)
    assert sign_in(diary.home, google) == "health metrics not granted, so not synced"
    cli("fitbit", "sync")
    assert not google.asked("daily-") and stored(diary.home)["sleep"] == 440
    assert "health metrics not granted" in health()


def test_the_key_can_live_elsewhere_and_its_loss_is_explained(google, diary, folder, tmp_path, cli, health):
    configure(folder, tokenKeyPath=str(tmp_path / "keys" / "recall.key"))
    sign_in(diary.home, google)
    cli("fitbit", "sync")
    assert not list(folder.glob("*.key"))
    (tmp_path / "keys" / "recall.key").unlink()
    assert "missing or does not fit" in cli.failure("fitbit", "sync")
    assert "missing or does not fit" in health()
