"""Gets a hook's request answered, by a remote server, a local one or itself, and queues the rules that fail."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

from diary.agents import hook_socket

TYPE_CHECKING = False  # importing typing would add a tenth to a hook's time
if TYPE_CHECKING:
    from diary.home import Home


# A server that is off the network costs every prompt the first of these.
CONNECT_SECONDS, ANSWER_SECONDS = 2, 5

# A rule that could not be saved waits in a private file of the home folder, until a hook hands it in.
SUFFIX = ".queued-rule"

Json = dict[str, object]


class Failure(Exception):
    """A request failed. The message is for people, and holds nothing of the request."""


class Refusal(Failure):
    """The request or its caller is at fault, so the same request would fail again."""


def home_folder() -> Path:
    return Path(os.environ.get("RECALL_HOME") or "~/.recall").expanduser().absolute()


class Relay(ExitStack):
    def __init__(self, secret: str) -> None:
        super().__init__()
        self._secret = secret
        self._folder = home_folder()
        self._remote = remote_of(self._folder)
        self._home: Home | None = None

    def ask(self, hook: str, body: Json) -> Json:
        request: Json = {"hook": hook, "secret": self._secret, "body": body}
        if self._remote:
            secret = "" if self._remote["keyOnly"] else self._secret
            answer = _post(self._remote, f"/api/v1/memory/session/{hook}", secret, body)
        elif self._home or (served := hook_socket.ask(self._folder, request)) is None:
            answer = self._answer_here(request)
        else:
            answer = served
        if "error" in answer:
            raise Refusal(_described(answer))
        return answer

    def _answer_here(self, request: Json) -> Json:
        from diary.agents import listener
        from diary.errors import BadInput, NotFound, RecallError, Refused, of_system
        from diary.startup import open_home

        try:
            if self._home is None:
                self._home = open_home(self._folder)
                self.callback(self._home.close)
            return listener.answer(self._home, request)
        except (BadInput, NotFound, Refused) as error:
            raise Refusal(str(error)) from None
        except RecallError as error:
            raise Failure(str(error)) from None
        except OSError as error:
            raise Failure(of_system(error)) from None


def queue_rules(folder: Path, secret: str, where: Json, rules: list[str], said_ns: int) -> None:
    """Write each rule to a file of the queue. The same call twice leaves each rule once."""
    from diary.files import private_folder, replace_text

    sender = _fingerprint(private_folder(folder), secret)
    for number, rule in enumerate(rules):
        body = where | {"prompt": rule, "said_at": said_ns / 1e9}
        replace_text(folder / f"{said_ns:020}-{number:02}{SUFFIX}", json.dumps({"sender": sender, "body": body}))


def queued_rules(folder: Path, secret: str) -> Iterator[tuple[Path, Json]]:
    """Yield each queued file and its request, oldest first, if it was said with this secret."""
    # The secret decides who may read a rule.
    try:
        names = sorted(name for name in os.listdir(folder) if name.endswith(SUFFIX))  # noqa: PTH208 (glob is slow)
    except OSError:
        return
    sender = _fingerprint(folder, secret) if names else ""
    for name in names:
        # Another hook may have handed it in meanwhile.
        with suppress(OSError, ValueError, KeyError, TypeError):
            entry = json.loads((folder / name).read_bytes())
            if entry["sender"] == sender:
                yield folder / name, dict(entry["body"])


def _described(answer: Json) -> str:
    return str(answer.get("error_description", answer["error"]))[:500]


def remote_of(folder: Path) -> dict[str, str] | None:
    """Read `remote` from the config without pydantic, which is slow to import. None if it is missing or broken."""
    try:
        config = json.loads((folder / "config.json").read_bytes())
        remote = next(value for key, value in config.items() if key.lower() == "remote")
        keys = {key.lower(): value for key, value in remote.items()}
        return {"url": keys["url"].rstrip("/"), "key": keys["key"], "keyOnly": keys.get("keyonly", "")}
    except (OSError, ValueError, AttributeError, KeyError, StopIteration):
        return None


def _post(remote: dict[str, str], path: str, secret: str, body: Json) -> Json:
    """Post a request to the remote server. No redirect is followed, since it would take the key along."""
    import http.client
    from urllib.parse import urlsplit

    from diary.addresses import require_tls
    from diary.errors import ConfigError

    try:
        require_tls(remote["url"], "The url of `remote` in the config")
    except ConfigError as error:
        raise Failure(str(error)) from None
    url = urlsplit(remote["url"] + path)
    headers: dict[str, str | bytes] = {"Authorization": f"Bearer {remote['key']}", "Content-Type": "application/json"}
    if secret:
        headers["X-Recall-Secret"] = secret.encode()
    kind = http.client.HTTPConnection if url.scheme == "http" else http.client.HTTPSConnection
    connection = kind(url.hostname or "", url.port, timeout=CONNECT_SECONDS)
    try:
        connection.connect()
        connection.sock.settimeout(ANSWER_SECONDS)
        connection.request("POST", url.path, json.dumps(body), headers)
        response = connection.getresponse()
        reply = response.read(hook_socket.MOST_BYTES)
    except (OSError, http.client.HTTPException) as error:
        cause = getattr(error, "strerror", None) or type(error).__name__
        raise Failure(f"Cannot reach the server at {url.hostname}: {cause}.") from None
    finally:
        connection.close()
    try:
        answer = json.loads(reply)
    except ValueError:
        answer = None
    if not isinstance(answer, dict) or (response.status != 200 and "error" not in answer):
        raise Failure(
            f"{url.hostname} answered {response.status}, and not as Recall does. Check `remote` in the config."
        )
    if response.status >= 500 or response.status == 429:
        raise Failure(_described(answer))
    return answer


def _fingerprint(folder: Path, secret: str) -> str:
    """Hash the secret with scrypt, so that it is as slow to guess from a queued file as from a password hash."""
    from hashlib import scrypt

    salt = os.fsencode(folder.resolve())
    return scrypt(os.fsencode(secret), salt=salt, n=2**15, r=8, p=1, maxmem=2**26).hex() if secret else ""
