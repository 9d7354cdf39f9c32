import pytest

from tests.support import recall
from tests.support.http import PASSPHRASE


def test_a_piped_passphrase_logs_in_as_it_is_typed(site):
    recall("oauth", "setup", stdin=f"\ufeffžluť {PASSPHRASE}\r\nmore\n")
    assert site.ping(site.log_in(passphrase=f"žluť {PASSPHRASE}").access).status_code == 200


@pytest.mark.parametrize(
    ("piped", "cause"),
    [(b"", "first line"), (f"é {PASSPHRASE}".encode("latin-1"), "UTF-8"), (PASSPHRASE.encode("utf-16-le"), "UTF-8")],
)
def test_one_that_nobody_could_type_is_not_stored(folder, piped, cause):
    assert cause in recall("oauth", "setup", stdin=piped, fails=True).stderr
    assert not (folder / "config.json").exists()
