"""Reads doses out of medication as people write it, such as "2x Ibalgin 400 a sumatriptan"."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import takewhile

from diary.health import drugs
from diary.health.drugs import Drug
from diary.words import fold

OwnDrugs = tuple[Drug, ...]
"""The drugs that the owner has classed. They overrule the table."""

UNNAMED = Drug("unnamed")
# An import may put a whole note in this field.
READ_CHARS = 2_000
MOST_INGREDIENTS = 4

_TOKEN = re.compile(r"\b(?:[bdBD]|(?i:co)?[qQ])\d\d?\b|\d+(?:[.,:/]\d+)*|(?:[^\W\d_]|[\u0300-\u036f'’])+|[,;+&/()\n]")
_NOTHING = re.compile(r"[\s0./?–—-]*|n/?a|x")
_LISTING = {",", ";", "\n", "&", *"and a then but or i pak potom ale nebo".split()}
# These may also join the ingredients of one tablet.
_JOINING = {"/", "+", "plus", "with", "s"}
_NEGATING = set(
    "no not none nothing nil without never didn't didnt forgot skipped bez ne nic zadny zadna zadne nevzal nevzala "
    "nebral nebrala neberu misto instead".split()
)
_TAKING = set("take took taken taking any my the of need needed jsem si vzal vzala bral brala beru".split())
_UNITS = (
    "mg|g|mcg|ug|µg|μg|ml|iu|units?|tbl|tabs?|tablet\\w*|pills?|caps?|capsules?|kapsl\\w+|sprays?|puffs?|drops|kapek"
)
# Words around a drug's name that name no drug.
_FILLER = re.compile(
    rf"{_UNITS}|.|half|one|two|three|pul\w?\w?|jed(en|n[au])|dv[ae]|tri|dose|davk\w|once|twice|times|"
    r"at|in|on|for|to|from|after|before|am|pm|it|an|as|was|per|every|each|po|na|ve|do|za|od|pred|se|mi|"
    r"hours?|hrs?|min\w{0,4}|hod\w{0,3}|days?|daily|nightly|weekly|monthly|denne|mesicne|tydne|"
    r"morning|noon|evening|night|bedtime|today|yesterday|rano|poledne|vecer|noci?|dnes|vcera|"
    r"later|again|another|more|also|only|just|still|some|much|bit|little|znovu|jeste|dalsi|jen|pozdeji|trochu|moc|"
    r"help\w*|work(ed|s)?|relief|effect|did|(ne)?(pomoh|pomah|zabr?al|zabir)\w*|food|water|jidl\w+|vod(a|ou)|"
    r"meds?|medic(ation|ine)s?|pain|(pain)?killers?|lek(u|y|em)?|pras(ek|k\w+)|bolest\w*|"
    r"forte|rapid|extra|nasal|nosni|sprej\w*|inje[ck]\w+|oral|suppository|cip(ek|ky)|"
    r"stop(ped)?|quit|ended|discontinued?|vysa[dz]\w+|konec|ukonc\w+|start(ed)?"
)
_AMOUNT = re.compile(
    rf"(?<![\d:.,])(?:\b[x×] ?\d+|(?:\d+(?:[.,/]\d+)*|[½¼]|\bhalf\b|\bp[uů]l\b)(?: ?(?:[x×]|(?:{_UNITS})\b))?)"
    r"(?![\d:]|[.,]\d| ?(?:[ap]m|h|hours?|hrs?|hod\w*|min\w*)\b)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Written:
    drug: Drug
    amount: str
    """As it was written, such as "2x 400". Empty if there is none."""
    text: str
    """This dose's part of the text."""


@dataclass
class _Part:
    start: int
    end: int
    joined: bool = False
    """Whether a word such as "with" ties it to the part before."""
    found: list[Drug] = field(default_factory=list)
    words: list[str] = field(default_factory=list)
    negated: bool = False


@lru_cache(4096)
def read(text: str, own: OwnDrugs = ()) -> tuple[Written, ...]:
    """Return the doses in the text. Words that name no known drug are read as an unclassed one."""
    text = text[:READ_CHARS]
    if _NOTHING.fullmatch(fold(text).strip()):
        return ()
    parts, doses = list(_parts(text, own)), list[_Part]()
    for part in (part for part in parts if not part.negated):
        if not part.found and (name := _unknown_name(part.words)):
            part.found = [Drug(name)]
        # An amount or a remark on its own belongs to the drug beside it.
        if doses and not (doses[-1].found and part.found):
            doses[-1].found, doses[-1].end = doses[-1].found or part.found, part.end
        else:
            doses.append(part)
    if parts and not doses:
        return ()
    if not any(part.found for part in doses):
        return (Written(UNNAMED, _amount(text), text.strip()),)
    classed = {drug.name: drug for drug in own}
    found = []
    for part in _tablets(doses):
        said = text.strip() if len(parts) == 1 else text[part.start : part.end].strip()
        for drug in drugs.combined(part.found):
            found.append(Written(classed.get(drug.name, drug), _amount(said), said))
    return tuple(found)


def known_in(text: str, own: OwnDrugs = ()) -> tuple[list[Drug], str]:
    """Return the known drugs that a question or a note names, and its other words."""
    parts, classed = list(_parts(text[:READ_CHARS], own)), {drug.name: drug for drug in own}
    found = [drug for part in _tablets([part for part in parts if part.found]) for drug in drugs.combined(part.found)]
    rest = " ".join(word for part in parts for word in part.words)
    return [classed.get(drug.name, drug) for drug in dict.fromkeys(found)], rest


def _parts(text: str, own: OwnDrugs) -> Iterator[_Part]:
    """Split the text at separators, and where a second drug follows without one."""
    tokens = [token for token in _TOKEN.finditer(text) if fold(token[0])]
    words = [fold(token[0]) for token in tokens]
    part, depth, at = _Part(0, 0), 0, 0
    while at < len(words):
        word, (found, length) = words[at], _drugs_at(words, at, own)
        depth = max(0, depth + (word == "(") - (word == ")"))
        # A slash before a word that names no drug is part of a rate, as in "mg/day".
        splits = word in _LISTING | _JOINING and (word != "/" or _drugs_at(words, at + 1, own)[0])
        if splits and not found and not depth and not _is_article(words, at):
            if part.end:
                yield part
            part = _Part(tokens[at].end(), 0, joined=word in _JOINING)
            at += 1
            continue
        if found and part.found and not _explains(found, part.found, in_brackets=bool(depth)):
            yield part
            # In "aspirin-caffeine" the hyphen joins. In "sumatriptan 2x ibuprofen" the count is the second drug's.
            start = tokens[at - 2 if words[at - 1] == "x" and words[at - 2].isdigit() else at].start()
            part.end = min(part.end, start)
            part = _Part(start, 0, joined=text[start - 1] == "-")
            part.negated = _negates(words[max(at - 3, 0) : at])
            part.found = list(found)
        elif found and not part.found:
            part.found, part.negated = list(found), _negates(part.words)
        elif not found:
            part.negated |= word in _NEGATING and not part.found and not _unknown_name(part.words)
            part.words.append(word)
        at += length
        part.end = tokens[at - 1].end()
    if part.end:
        yield part


def _drugs_at(words: Sequence[str], at: int, own: OwnDrugs) -> tuple[tuple[Drug, ...], int]:
    """Return the drugs whose name starts at that word, and how many words it has."""
    for length in (3, 2, 1):
        name = words[at : at + length]
        if len(name) < length or not all(word[0].isalpha() for word in name):
            continue
        # "Ibalgin plus sumatriptan" is two drugs, though Ibalgin Plus is one.
        if name[-1] == "plus" and any(map(drugs.named, words[at + length : at + length + 1])):
            continue
        keys = set(drugs.keys(" ".join(name)))
        theirs = tuple(drug for drug in own if not keys.isdisjoint(drugs.keys(drug.name)[:3]))
        if found := theirs[:1] or drugs.named(" ".join(name)):
            return found, length
    return (drugs.guessed(words[at]) if at < len(words) else ()), 1


def _is_article(words: Sequence[str], at: int) -> bool:
    """Whether the word is the English "a" of "half a tablet", and not the Czech "and"."""
    return words[at] == "a" and at > 0 and words[at - 1] in {"half", "take", "took", "not", "once", "twice"}


def _explains(found: Sequence[Drug], earlier: Sequence[Drug], *, in_brackets: bool) -> bool:
    """Whether a name only says again what the earlier one is, as in "Imigran (sumatriptan)"."""
    ingredients = {name for drug in earlier for name in drug.name.split("/")}
    classes = {drug.drug_class for drug in earlier}
    return all(drug in earlier or drug.name in classes or (in_brackets and drug.name in ingredients) for drug in found)


def _negates(before: Sequence[str]) -> bool:
    """Whether the words before a drug say that it was not taken. "No relief from" does not."""
    telling = [word for word in before if word not in _TAKING and word != "a"]
    return bool(telling) and telling[-1] in _NEGATING


def _tablets(parts: Sequence[_Part]) -> Iterator[_Part]:
    """Join the parts that are ingredients of one combination, as in "aspirin/paracetamol/caffeine"."""
    at = 0
    while at < len(parts):
        run = [parts[at], *takewhile(lambda part: part.joined, parts[at + 1 : at + MOST_INGREDIENTS])]
        while run[1:] and [drug.drug_class for drug in drugs.combined(_drugs_of(run))] != ["combination"]:
            run.pop()
        yield _Part(run[0].start, run[-1].end, found=_drugs_of(run))
        at += len(run)


def _drugs_of(parts: Sequence[_Part]) -> list[Drug]:
    return list(dict.fromkeys(drug for part in parts for drug in part.found))


def _unknown_name(words: Sequence[str]) -> str:
    """Return the first run of words that could be a name. A letter may end one, as in "vitamin D"."""
    name = list[str]()
    for word in words:
        filler = word in _TAKING or _FILLER.fullmatch(word)
        if word[0].isalpha() and (not filler or (name == ["vitamin"] and len(word) == 1)):
            name.append(word)
        elif name:
            break
    return " ".join(name[:3])


def _amount(text: str) -> str:
    return " ".join(_AMOUNT.findall(re.sub(r"(?i)\b(?:[bd]|(?:co)?q)\d\d?\b", "", text)))
