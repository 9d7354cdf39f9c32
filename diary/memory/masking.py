"""Hides keys, tokens and passwords in text that is about to be stored.

This runs over whole transcripts, so no pattern scans: `str.find` looks for a literal cue, and a pattern is compiled
and tried only where its cue stands. Every pattern reads a bounded stretch or hides what it read, so time is linear.
"""

import re
from collections.abc import Iterator
from functools import cache, partial

MASK = "[masked]"

_Span = tuple[int, int]

# Tokens that announce themselves: the cue, and what follows it.
_SHAPES = {
    "recall_": r"[0-9a-f]{64}\b",
    "sk-": r"(?=[\w-]{0,80}[A-Z0-9])(?:(?:ant|proj|or|svcacct|admin)-[\w-]{16,}|[\w-]{0,24}[A-Za-z0-9]{16}[\w-]*)",
    "k_live_": r"\w{10,}",
    "k_test_": r"\w{10,}",
    "whsec_": r"[\w+/=]{16,}",
    "gh": r"[pousr]_[A-Za-z0-9]{16,}",
    "github_pat_": r"\w{20,}",
    "xox": r"(?:e\.xox)?[a-eoprs]-[\w-]{10,}",
    "xapp-": r"\d-[\w-]{10,}",
    "AKIA": r"[A-Z0-9]{16}\b",
    "ASIA": r"[A-Z0-9]{16}\b",
    "AIza": r"[\w-]{30,}",
    "GOCSPX-": r"[\w-]{20,}",
    "ya29.": r"[\w.-]{20,}\w",
    "1//0": r"[\w-]{40,}",
    "ABSK": r"[A-Za-z0-9+/]{60,}=*",
    "ATATT3": r"[\w=-]{60,}",
    "dapi": r"[0-9a-f]{32}\b",
    "pypi-": r"Ag[\w-]{30,}",
    "cio": r"[A-Za-z0-9]{32}\b",
    "SK": r"[0-9a-f]{32}\b",
    "SG.": r"[\w-]{16,64}\.[\w-]{16,}",
    "hvs.": r"[\w-]{24,}",
    "dp.": r"(?:st|pt|sa|ct)\.(?:[\w-]{1,35}\.)?[A-Za-z0-9]{40,}",
    "AGE-SECRET-KEY-": r"[A-Z0-9]{30,}",
    "eyJ": r"[\w-]{8,2000}+\.[\w-]{2,}+(?:\.[\w-]*+){0,3}(?<!\.)",
}
# Most vendors' tokens are a name, "_" or "-", and a random tail, so one search for such tails finds them all.
_VENDORS = frozenset(
    """csk dckr doo dop dor figd fm2 glc gldt glpat glptt glrt glsa gsk hf HRKU key lin lsv2 napi nfp npm ntn nvapi ops
    pcsk phx PMAK pplx pscale pul r8 re sb sbp secret shpat shpca shpss sk sntrys sntryu sq0atp sq0csp tskey tvly vcp
    xai xkeysib""".split()
)
_TAIL = r"(?=[\w-]{20})[\w+/=-]++(?:\.\w[\w-]*+){0,2}"
_VENDOR = r"(?:(?<![\w\\-])|(?<=\\n))[A-Za-z0-9]{2,7}$"
# A long run with digits among its letters, or one that keeps changing case. Names made of words have neither.
_RANDOM = r"(?<![A-Za-z0-9])(?=[A-Za-z0-9]{16})(?:[A-Za-z0-9]*?\d[A-Za-z]|(?:[A-Za-z0-9]*?[a-z][A-Z]{2}){2})"
# Secrets that follow an id which is none. Each pattern begins with a literal, and group 1 is the secret.
_AFTER_AN_ID = (
    r"_(?<=[^\W_]_)([0-9a-f]{48})(?![A-Za-z0-9])",  # Recall's own secrets and OAuth tokens
    r":(?<=\d{6}:)(A[\w-]{34})(?![\w-])",  # a Telegram bot's
    r"AC[0-9a-f]{32}\W{1,6}([0-9a-f]{32})\b",  # a Twilio account's
    r"SK[0-9a-f]{32}\W{1,6}([A-Za-z0-9]{32})\b",  # a Twilio API key's
)

_VALUE = r"""(?:\\?"(?P<double>[^"\\\n]{1,500}+)\\?"|'(?P<single>[^'\n]{1,500}+)'|(?P<bare>[^\s"'`,;&\\]++))"""
_ASSIGNED = r"""(?:[_-]?(?:key|base|value|prod|live|\d))?(?:\\?["']|\*\*)?[ \t]{0,20}"""
_ASSIGNED += r"""(?P<sign>:=|=>|=(?!=)|:(?!:))(?:\*\*(?= ))?"""
_TOLD = r"(?: (?:for|to|k|do|pro) [\w.-]{1,30}(?: \w{1,20})?)?(?P<told> (?:is|was|je) | ?[是：] ?| )"
_NAMED = rf"(?i:{_ASSIGNED}[ \t]{{0,20}}|{_TOLD})`?{_VALUE}"
_PASSWORDS = ("password", "passwd", "passphrase", "_pass", "_pwd", "heslo", "密码")
_KEYS = ("secret", "token", "key", "credential", "_auth", "_pat", "klíč", "密钥")
_SECRET_KEY = r"(?:api|access|secret|private|auth|account|license|master|encryption|signing|app|service|ssh)[ _-]?$"
_CODE = (
    r"[$<{%*\[(~]|/(?![A-Za-z0-9+/]{39}=*$)|\.\.?/|\.\.\.|…|\w+://|[\w.]+[(\[<]|[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)+[)}\]]*$|[A-Z]+(?:_[A-Z0-9]+)+$"
    r"|(?i:(?:none|null|nil|true|false|undefined|required|optional|str|string|x+|your[\w-]*)\W*$)"
)

# Places where a secret stands, by the lower-case cue that begins them. Group 1 is the secret.
_PLACES = {
    "://": r"(?:[^\s:/@]{0,200}+:(?![$<{]|\d{1,5}[/?#])|(?=[\w-]{24,200}+@))([^\s/\"'<>]+)@[\w\[]",
    "authorization": r"""\\?["']?[ \t]?[:=][ \t]?\\?["']?(?i:basic|token|apikey|bot) ([\w.~+/=-]{8,})""",
    "bearer ": r"(?=[\w.~+/=-]{0,60}\d|[\w.~+/=-]{24})([\w.~+/=-]{7,}[\w=])",
    "cookie:": r" ?([\w.-]{1,60}=[^\s\"'\\;]{8,}(?:; ?[\w.-]{1,60}=[^\s\"'\\;]+)*)",
    "hooks.slack.com/services/": r"([\w/]{20,})",
    "/api/webhooks/": r"\d{1,30}/([\w-]{30,})",
    "curl ": r"""[^\n]{0,200}?(?<!\S)(?:-u|--user) ["']?[\w.@-]{1,80}:(?!\$)([^\s"']+)""",
    "mysql": r"""[^\n]{0,120}? -p["']?(?!\$)([^\s"']{3,})""",
    "sshpass -p": r""" ?["']?(?!\$)([^\s"']{3,})""",
    "docker login ": r"""(?:[^\n]{0,120}? )?-p ["']?(?!\$)([^\s"']{3,})""",
    "redis-cli ": r"""(?:[^\n]{0,120}? )?-a ["']?(?!\$)([^\s"']{3,})""",
    "<password>": r"(?![$<{])([^<\n]{1,200})</",
    ";pwd=": r"(?![$<{])([^\s;\"']{3,})",
    "sig=": r"(?<=[?&]sig=)([\w%+/=-]{20,})",
    "signature=": r"([\w%+/=-]{20,})",
}
_KEY_BLOCK = r"[A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
# Without its last line, a block reaches as far as the text looks like one.
_KEY_BODY = r"(?>(?:(?>(?:\s++|\\[nr])*)(?:[A-Za-z0-9+/=]{16,}+|[A-Z][\w-]{1,20}: [^\n\\]{1,80}))*)"
_KEY_END = r"(?:[A-Za-z0-9+/=\s\\]{0,60}-----END [A-Z0-9 ]{0,40}-----)?"

_pattern = cache(partial(re.compile, flags=re.ASCII))


def mask(text: str) -> str:
    # The cues are sought in a lower-case copy, whose positions must be the text's own.
    lower = text.replace("İ", "i").lower()
    pieces, done = [], 0
    for start, end in sorted([*_tokens(text), *_placed(text, lower), *_named(text, lower)]):
        if start >= done:
            pieces += [text[done:start], MASK]
        done = max(done, end)
    return "".join([*pieces, text[done:]])


def _after(cue: str, source: str, text: str, sought_in: str) -> Iterator[tuple[int, re.Match[str]]]:
    """Yield each position of the cue at which the pattern follows it."""
    at = sought_in.find(cue)
    while at >= 0:
        found = _pattern(source).match(text, at + len(cue))
        if found:
            yield at, found
        at = sought_in.find(cue, found.end() if found else at + len(cue))


def _tokens(text: str) -> Iterator[_Span]:
    for cue, rest in _SHAPES.items():
        if cue in text:
            stripe = cue.startswith("k_")
            # The cue begins a word, or a line of text that was itself escaped as JSON.
            begins = rf"(?<=[sr]{cue})" if stripe else rf"(?:(?<![A-Za-z0-9].{{{len(cue)}}})|(?<=\\n.{{{len(cue)}}}))"
            for at, found in _after(cue, begins + rest, text, text):
                yield at - stripe, found.end()
    for joint in "_-":
        yield from _of_vendors(text, joint)
    for at, found in _after("-----BEGIN ", _KEY_BLOCK + _KEY_BODY + _KEY_END, text, text):
        yield at, found.end()
    for source in _AFTER_AN_ID:
        yield from (found.span(1) for found in _pattern(source).finditer(text))


def _of_vendors(text: str, joint: str) -> Iterator[_Span]:
    resume = 0
    for found in _pattern(joint + r"(?=[\w-]{20})").finditer(text):
        at = found.start()
        name = at >= resume and _pattern(_VENDOR).search(text[max(at - 9, 0) : at])
        if name and name[0] in _VENDORS and (tail := _pattern(_TAIL).match(text, at + 1)):
            resume = tail.end()
            if _pattern(_RANDOM).search(tail[0][:200]):
                yield at - len(name[0]), resume


def _placed(text: str, lower: str) -> Iterator[_Span]:
    for cue, source in _PLACES.items():
        yield from (found.span(1) for _, found in _after(cue, source, text, lower))


def _named(text: str, lower: str) -> Iterator[_Span]:
    """Find the values given to a name such as `password` or `API_KEY`."""
    for cue in _PASSWORDS + _KEYS:
        at = lower.find(cue)
        while at >= 0:
            resume = at + len(cue)
            if found := _pattern(_NAMED).match(text, resume, resume + 4096):
                group = found.lastgroup or "bare"
                value = found[group] if group != "bare" else found[group].rstrip(".)}]:")
                start = found.start(group)
                if _is_secret(value, cue, text[max(at - 40, 0) : resume], found):
                    yield start, start + len(value)
                    resume = start + len(value)
                elif len(value) > 200:
                    resume = found.end()
            at = lower.find(cue, resume)


def _is_secret(value: str, cue: str, name: str, found: re.Match[str]) -> bool:
    if len(value) < 4 or _pattern(_CODE).match(value):
        return False
    has_digit = _pattern(r"\d").search(value) is not None
    mixed = has_digit and not _pattern(r"[\d.,_:-]+\w?$").match(value)
    quoted = found["bare"] is None
    if cue == "key" and found["told"] and name[-4:-3] in ("", " ") and _pattern(_RANDOM).match(value):
        return not _pattern(r"[0-9a-f]+$").match(value) or len(value) == 32
    if cue == "key" and not _pattern(_SECRET_KEY).search(name[:-3].lower()):
        # Any other key is mostly a dictionary's, unless it is a variable of the environment or a URL's.
        return mixed and len(value) >= 16 and found["sign"] == "=" and name.endswith(("_KEY", "?key", "&key"))
    if found["told"] == " ":
        is_flag = _pattern(r"(?<!\S)--[\w-]+$").search(name) is not None
        return (mixed and len(value) >= (6 if is_flag or cue in _PASSWORDS else 20)) and "/" not in value
    if found["told"]:
        return (has_digit or quoted) if cue in _PASSWORDS else mixed and len(value) >= 8
    in_environment = found["sign"] == "=" and found.string[found.start("sign") - 1] != " " and name[-3:].isupper()
    if cue in _PASSWORDS:
        if quoted or has_digit or in_environment:
            return True
        # A plain word is a password where a settings file would have one, but not in prose or in a call.
        ends_line = found.string[found.end() : found.end() + 1] in ("", "\n", "\r", "&")
        return ends_line and value == found["bare"] and not _pattern(r"(?i)pass|pwd|heslo|str").search(value)
    if " " in value:
        return False
    return len(value) >= 8 and (mixed or in_environment or (quoted and (cue != "token" or len(value) >= 20)))
