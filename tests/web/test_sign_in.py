from tests.support import CODING, OWNER
from tests.support.web import Reader, words


def test_the_secret_decides_the_level(site):
    for secret, name in ((OWNER, "the owner"), (CODING, "coding agents")):
        with Reader(site) as reader:
            assert f"Signed in as {name}" in words(reader.sign_in(secret).text)
