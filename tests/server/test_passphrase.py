import subprocess

import pytest

from tests.support import RECALL
from tests.support.http import PASSPHRASE


def set_up(piped):
    return subprocess.run([RECALL, "oauth", "setup"], input=piped, capture_output=True, timeout=120)


def test_a_piped_passphrase_logs_in_as_it_is_typed(site):
    assert set_up(f"\ufeffžluť {PASSPHRASE}\r\nmore\n".encode()).returncode == 0
    assert site.ping(site.log_in(passphrase=f"žluť {PASSPHRASE}").access).status_code == 200


@pytest.mark.parametrize(
    ("piped", "cause"),
    [(b"", b"first line"), (f"é {PASSPHRASE}".encode("latin-1"), b"UTF-8"), (PASSPHRASE.encode("utf-16-le"), b"UTF-8")],
)
def test_one_that_nobody_could_type_is_not_stored(folder, piped, cause):
    done = set_up(piped)
    assert (done.returncode, cause in done.stderr, b"Traceback" in done.stderr) == (1, True, False)
    assert not (folder / "config.json").exists()
