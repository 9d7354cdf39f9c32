import anyio
import pytest
from argon2 import PasswordHasher

from diary.errors import WrongSecret
from tests.support import CODING, GUARDED, OWNER, configure, in_process, over_stdio, sha256


def test_without_secrets_every_caller_is_privileged(diary):
    id = diary.write("private")
    assert "private" in diary.get(id)
    assert "private" in diary.get(id, secret="whatever")


@pytest.mark.parametrize("key", GUARDED)
def test_any_one_hash_closes_the_diary(folder, diary, key):
    configure(folder, **{key: GUARDED[key]})
    assert "needs a secret" in diary.refusal("diary_search")


def test_removing_the_config_does_not_reopen_the_diary(folder):
    configure(folder, **GUARDED)
    with in_process(folder):
        (folder / "config.json").unlink()
    with in_process(folder) as session:
        assert "Access denied" in session.refusal("diary_search")
        assert "Access denied" in session.refusal("diary_search", secret=OWNER)


def test_the_environment_secret_stands_in_but_a_wrong_one_never_falls_back(folder):
    configure(folder, **GUARDED)
    with over_stdio(RECALL_SECRET=CODING) as session:
        assert "coding agents" in session.call("diary", content="x")
        assert "the owner only" in session.call("diary", content="x", secret=OWNER)
        assert "wrong" in session.refusal("diary", content="x", secret="nope")


def test_hashes_may_be_argon2_or_upper_case(folder, diary):
    configure(
        folder, guardianSecretHash=PasswordHasher().hash("correct horse"), codingSecretHash=sha256(CODING).upper()
    )
    assert "the owner only" in diary.call("diary", content="x", secret="correct horse")
    assert "coding agents" in diary.call("diary", content="x", secret=CODING)
    assert "wrong" in diary.refusal("diary", content="x", secret="correct hors")


def test_a_stored_hash_is_not_a_secret(guarded):
    assert "wrong" in guarded.refusal("diary_search", secret=GUARDED["guardianSecretHash"])


def test_a_changed_secret_needs_no_restart(folder, guarded):
    guarded.call("diary_search", secret=OWNER)
    configure(folder, guardianSecretHash=sha256("new"))
    assert "wrong" in guarded.refusal("diary_search", secret=OWNER)
    assert "Current time" in guarded.call("diary_search", secret="new")


def test_repeated_wrong_secrets_are_slowed_more_and_more_until_they_stop(guarded, clock):
    def delay():
        with pytest.raises(WrongSecret) as refusal:
            guarded.home.gate.identify("guess")
        return refusal.value.delay

    assert [delay() for _ in range(10)] == [0, 0, 0, 0.25, 0.5, 1, 2, 4, 4, 4]
    clock.advance(minutes=11)
    assert delay() == 0


def test_a_right_secret_is_answered_while_many_wrong_ones_are_held(guarded, monkeypatch):
    monkeypatch.setattr("diary.access.rate_limit.FIRST_DELAY", 3600)
    monkeypatch.setattr("diary.access.rate_limit.LONGEST_DELAY", 3600)
    answered = []

    async def ask(secret):
        reply = await guarded.client.call_tool("diary_search", {"secret": secret})
        answered.append((secret, "the secret is wrong" in reply.content[0].text, reply.is_error))

    async def flood():
        async with anyio.create_task_group() as group:
            for _ in range(60):  # more than the server has threads
                group.start_soon(ask, "guess")
            while len(answered) < 3:
                await anyio.sleep(0.01)
            await ask(OWNER)
            # Taken now, because a guess that has not yet reached its check answers that it was cancelled.
            so_far = list(answered)
            group.cancel_scope.cancel()
        return so_far

    assert guarded.portal.call(flood) == [("guess", True, True)] * 3 + [(OWNER, False, False)]
