"""Masks Recall's own secrets too. One that the owner chose has no shape, so words are checked against the hashes."""

import os
import re
from functools import lru_cache

from diary.access import hashes
from diary.config.keys import Config
from diary.memory.masking import MASK, mask

SHORTEST = 6

_WORD = re.compile(r"[^\s\"'`=:,;()<>\[\]{}*]{6,200}")
_QUOTED = re.compile(r"(?=[\"'`]([^\"'`\n]{6,200})[\"'`])")
# Argon2 is too slow to try on every word.
_NAMED = re.compile(r"(?i)(?:secret|passphrase)(?: is |[\"']? ?[:=] ?)(?:[\"'`]([^\"'`\n]{6,200})|(\S{6,200}))")


class Masker:
    def __init__(self, config: Config) -> None:
        stored = [*config.secret_hashes, *filter(None, [config.o_auth_passphrase_hash])]
        self._fast = {each for each in stored if not each.startswith("$")}
        slow = [each for each in stored if each.startswith("$")]
        self._is_slow = lru_cache(4096)(lambda word: any(hashes.matches(word, each) for each in slow)) if slow else None
        self._known: set[str] = set()
        self.learn(os.environ.get("RECALL_SECRET", "").strip())
        self.learn(config.rohlik_password or "")

    def learn(self, secret: str) -> None:
        if len(secret) >= SHORTEST:
            self._known.add(secret)

    def __call__(self, text: str) -> str:
        if self._fast:
            words = {*text.split(), *_WORD.findall(text), *_QUOTED.findall(text)}
            for word in words | {word.rstrip(".!?") for word in words}:
                if len(word) >= SHORTEST and hashes.sha256(word) in self._fast:
                    self._known.add(word)
        if self._is_slow:
            named = [quoted or bare.rstrip(".,;!?") for quoted, bare in _NAMED.findall(text)[:5]]
            self._known.update(filter(self._is_slow, named))
        for secret in sorted(self._known, key=len, reverse=True):
            text = text.replace(secret, MASK)
        return mask(text)
