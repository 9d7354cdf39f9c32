"""What must not sign anyone in, or in again."""

import re

import pyotp

from diary.access import secrets, web_sessions
from diary.web import launch
from tests.support.web import Reader


def owners_session(gate):
    token = web_sessions.accept(gate, web_sessions.invite(gate))
    assert web_sessions.use(gate, token)
    return token


def test_removing_the_authenticator_revives_no_session(diary):
    gate, seed = diary.home.gate, pyotp.random_base32()
    token = owners_session(gate)
    web_sessions.turn_on(gate, seed, pyotp.TOTP(seed).at(int(gate.clock().timestamp())))
    web_sessions.turn_off(gate)
    assert web_sessions.use(gate, token) is None


def test_clearing_the_secrets_revives_no_session(diary):
    home = diary.home
    token = owners_session(home.gate)
    secrets.renew(home.config_file, home.db, secrets.KEYS)
    secrets.clear(home.config_file, home.db)
    assert web_sessions.use(home.gate, token) is None


def test_a_preview_of_a_public_link_neither_signs_in_nor_spends_it(site):
    link = launch.link(site.home, site.url, ask=True)
    with Reader(site) as preview, Reader(site) as phone:
        assert "Sign out" not in preview.get(link).text and not preview.cookies
        token = re.search(r'name="token" value="(\w+)"', phone.get(link).text)[1]
        assert "Sign out" in phone.read("/enter", token=token)
