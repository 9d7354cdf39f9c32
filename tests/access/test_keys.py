import threading
from types import SimpleNamespace

import pytest

from diary.access import admission, keys, oauth, scopes
from diary.access.caller import CODING, OWNER
from diary.errors import BadInput, NotFound, Refused
from diary.store.tables import api_keys


def test_a_key_that_cannot_be_made_leaves_the_server_as_it_was(guarded):
    gate = guarded.home.gate
    for name, level, scope, words in [
        ("a", None, "orchad", "Did you mean 'orchard'"),
        ("a", None, "", "no scope ''"),
        ("a", "coding", "orchard", "not both"),
        (" ", None, None, "needs a name"),
        ("a\nb", None, None, "on one line"),
        ("a" * 101, None, None, "limit of 100"),
    ]:
        with pytest.raises((BadInput, NotFound), match=words):
            keys.create(gate, name, level, scope)
    assert (keys.listed(gate, OWNER), admission.is_open(gate)) == ([], True)


@pytest.mark.parametrize("revoke", [keys.revoke, oauth.revoke])
def test_revoking_what_does_not_exist_says_where_to_look(diary, revoke):
    for number in (0, 1, 2**70):
        with pytest.raises(NotFound, match=r"See `recall \w+ list`"):
            revoke(diary.home.gate, OWNER, number)


def test_only_the_owner_lists_and_revokes_whatever_the_door(guarded):
    gate = guarded.home.gate
    key, _ = keys.create(gate, "laptop")
    for act, *arguments in [
        (keys.listed,),
        (keys.revoke, key.id),
        (oauth.listed,),
        (oauth.revoke, None),
        (scopes.remove, "orchard"),
    ]:
        with pytest.raises(Refused, match="Only the owner"):
            act(gate, CODING, *arguments)
    assert keys.listed(gate, OWNER) == [key]


def test_noting_a_use_while_the_config_is_half_saved_leaves_no_traceback(diary, folder, clock, monkeypatch):
    failures = []
    monkeypatch.setattr(threading, "excepthook", failures.append)
    (folder / "config.json").write_text("{")
    keys.note_use(diary.home.db, api_keys, SimpleNamespace(id=1, last_used=None), clock())
    for thread in threading.enumerate():
        if thread.name == "last-use":
            thread.join()
    assert failures == []
