"""Reads doses out of medication as people write it, such as "2x Ibalgin 400 a sumatriptan".

It finds names and amounts, and understands no sentence. What it cannot count it hands back, to be shown or refused.
"""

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

_UNITS = (
    "mg|g|mcg|ug|µg|μg|ml|iu|units?|tbl|tabs?|tablet\\w*|pills?|caps?|capsules?|kapsl\\w+|sprays?|puffs?|drops|kapek"
)
# Names with a number that is no amount: Tylenol 3, which has codeine, and vitamins.
_TYLENOL_3 = rf"(?i:\btylenol ?(?:(?:#|no\.?) ?[1-4]|3(?! ?(?:[x×]|times|{_UNITS})\b))(?![.,:]?\d))"
_NUMBERED = rf"{_TYLENOL_3}|\b(?i:[bd]|(?:co)?q)\d\d?\b"
_TOKEN = re.compile(rf"{_NUMBERED}|\d+(?:[.,:/]\d+)*|(?:[^\W\d_]|[\u0300-\u036f'’])+|[,;+&/()\n]")
_NOTHING = re.compile(r"[\s0./?–—-]*|n/?a|x")
_LISTING = {",", ";", "\n", "&", *"and a then but or so i pak potom ale nebo tak takze".split()}
# These may also join the ingredients of one tablet.
_JOINING = {"/", "+", "plus", "with", "s"}
# These also negate the drug before them, as in "Ibuprofen ne".
_NEGATING_AFTER = set("no not forgot skipped ranout ne nevzal nevzala nebral nebrala neberu dosel dosly".split())
_NEGATING = _NEGATING_AFTER | set(
    "none nothing nil without never didnt couldnt cant avoided bez nic zadny zadna zadne misto instead "
    "wanted wished considered considering should almost nearly chtel chtela".split()
)
_TAKING = set(
    "to have take took taken taking any my the of need needed jsem si mi vzit vzal vzala bral brala beru".split()
)
# Words around a drug's name that name no drug.
_MEDICINE = rf"{_UNITS}|meds?|medic(ation|ine)s?|(pain)?killers?|lek(u|y|em)?|pras(ek|k\w+)|yes|ano"
_COUNTS = r"half|one|two|three|p[uů]l(?:k[auy])?|jed(?:en|n[au])|dv[aeě]|t[rř]i"
_FILLER = re.compile(
    rf"{_MEDICINE}|{_COUNTS}|.|doses?|davk\w|once|twice|times|first|second|third|druh\w|"
    r"at|in|on|for|to|from|after|before|am|pm|it|an|as|was|per|every|each|po|na|ve|do|za|od|pred|se|"
    r"hours?|hrs?|min\w{0,4}|hod\w{0,3}|days?|daily|nightly|weekly|monthly|denne|mesicne|tydne|"
    r"morning|noon|evening|night|bedtime|today|yesterday|rano|poledne|vecer|noci?|dnes|vcera|"
    r"later|again|another|more|also|only|just|still|some|much|bit|little|znovu|jeste|dalsi|jen|pozdeji|trochu|moc|"
    r"help\w*|work(ed|s)?|relief|effect|did|(ne)?(pomoh|pomah|zabr?al|zabir)\w*|pain|bolest\w*|"
    r"forte|rapid|extra|nasal|nosni|sprej\w*|inje[ck]\w+|oral|suppository|cip(ek|ky)|"
    r"stop(ped)?|quit|ended|discontinued?|vysa[dz]\w+|konec|ukonc\w+|start(ed)?"
)
# What else people do for a migraine, and would otherwise pass for the name of a drug that the table lacks.
_NO_DRUG = re.compile(
    r"sleep\w*|slept|nap|rest(ed|ing)?|bed|dark(ness)?|ice|cold|heat|shower|bath|massage|yoga|meditation|walk|"
    r"coffee|espresso|tea|cola|coke|water|food|span(ek|ku)|spal[a]?|klid|tma|odpocinek|led|obklad|sprcha|masaz|"
    r"kav(a|u|ou)|kafe|caj(em)?|vod(a|u|ou)|jidl\w+"
)
_TIME = re.compile(
    r"\d:\d\d|\d ?(?:[ap]\.?m|h|hours?|hrs?|min(?:ut\w*|s)?|hod\w*)\b|\b(?:at|ve?) \d|\d{4}-\d\d|\d\. ?\d+\.|"
    r"\b(?:yesterday|today|tonight|tomorrow|(?:last|at) night|morning|(?:after|mid)?noon|midnight|evening|bedtime|ago|"
    r"later|earlier|(?:mon|tues|wednes|thurs|fri|satur|sun)day|(?:prede)?vcer\w+|dnes\w*|zitra|rano|vecer|v noci|"
    r"(?:od|do)?poledne|pozdeji|pondeli|utery|stredu|ctvrtek|patek|sobotu|nedeli)\b"
)
_AMOUNT = re.compile(
    rf"(?<![\d:.,])(?:\b[x×] ?\d+|(?:\d+(?:[.,/]\d+)*|[½¼]|\b(?:{_COUNTS})\b)(?: ?(?:[x×]|(?:{_UNITS})\b))?)"
    r"(?![\d:]|[.,]\d| ?(?:[ap]m|h|hours?|hrs?|hod\w*|min\w*)\b)",
    re.IGNORECASE,
)
# After a known name, so many other words may be the rest of a product's, as in "Nurofen Express".
_PRODUCT_WORDS = 2


@dataclass(frozen=True)
class Written:
    drug: Drug
    amount: str
    """As it was written, such as "2x 400". Empty if there is none."""
    text: str
    """This dose's part of the text."""


@dataclass(frozen=True)
class Reading:
    doses: tuple[Written, ...] = ()
    unread: tuple[str, ...] = ()
    """The parts that count for nothing: they name no drug, or say that it was not taken."""
    plain: bool = True
    """Whether the text is only drugs and amounts."""


@dataclass
class _Part:
    start: int
    end: int
    joined: bool = False
    """Whether a word such as "with" ties it to the part before."""
    found: list[Drug] = field(default_factory=list)
    words: list[str] = field(default_factory=list)
    negated: bool = False
    before: int = 0
    """How many of the words stand before its drug."""


def read(text: str, own: OwnDrugs = ()) -> tuple[Written, ...]:
    """Return the doses in the text."""
    return reading(text, own).doses


@lru_cache(4096)
def reading(text: str, own: OwnDrugs = ()) -> Reading:
    """Split the text into doses and what is not counted. What looks like a name is read as an unclassed drug."""
    text = text[:READ_CHARS]
    if _NOTHING.fullmatch(fold(text).strip()):
        return Reading()
    parts, classed = list(_parts(text, own)), {drug.name: drug for drug in own}
    doses, unread, plain, apart = list[_Part](), list[str](), not names_time(text), False
    for part in parts:
        said, name = text[part.start : part.end].strip(), _unknown_name(part.words)
        plain &= _is_plain(part)
        if _is_no_drug(part, own):
            apart = True
            continue
        if name and not part.found and not part.negated and _is_name(name, said, part.words, leading=part is parts[0]):
            part.found = [Drug(name)]
        if part.negated or (name and not part.found):
            # "No medication" leaves nothing to show.
            unread += [said] if part.found or name else []
            apart = True
        elif doses and not (doses[-1].found and part.found) and not apart:
            # An amount or a remark on its own belongs to the drug beside it.
            doses[-1].found, doses[-1].end = doses[-1].found or part.found, part.end
        elif part.found or not apart or any(re.fullmatch(_MEDICINE, word) for word in part.words):
            part.joined &= not apart
            doses.append(part)
            apart = False
    if not parts:
        return Reading((Written(UNNAMED, _amount(text), text.strip()),))
    found = []
    for part in _tablets([part for part in doses if part.found] or doses[:1]):
        said = text.strip() if len(parts) == 1 else text[part.start : part.end].strip()
        for drug in drugs.combined(part.found) or (UNNAMED,):
            found.append(Written(classed.get(drug.name, drug), _amount(said), said))
    return Reading(tuple(found), tuple(unread), plain and not unread)


def names_time(text: str) -> bool:
    return _TIME.search(fold(text[:READ_CHARS])) is not None


def named_in(text: str, own: OwnDrugs = ()) -> list[Drug]:
    """Return the drugs of a text that is sure to be about one, as a regimen's is: the known ones, else the others."""
    names = (_unknown_name(part.words) for part in _parts(text[:READ_CHARS], own) if not part.negated)
    classed = {drug.name: drug for drug in own}
    known = [dose.drug for dose in read(text, own) if dose.drug.drug_class]
    return list(dict.fromkeys(known or known_in(text, own)[0] or (classed.get(n, Drug(n)) for n in names if n)))


def known_in(text: str, own: OwnDrugs = ()) -> tuple[list[Drug], str]:
    """Return the known drugs that a question or a note names, and its other words."""
    parts, classed = list(_parts(text[:READ_CHARS], own)), {drug.name: drug for drug in own}
    found = [drug for part in _tablets([part for part in parts if part.found]) for drug in drugs.combined(part.found)]
    rest = " ".join(word for part in parts for word in part.words)
    return [classed.get(drug.name, drug) for drug in dict.fromkeys(found)], rest


def _parts(text: str, own: OwnDrugs) -> Iterator[_Part]:
    """Split the text at separators, and where a second drug follows without one."""
    tokens = [token for token in _TOKEN.finditer(text) if fold(token[0])]
    words = [_word(token[0]) for token in tokens]
    for at in range(1, len(words)):
        if words[at] == "out" and (words[at - 1] in ("ran", "run") or words[at + 1 : at + 2] == ["of"]):
            words[at] = "ranout"
    own = tuple(drug for drug in own if drug.drug_class != "none")
    part, depth, at = _Part(0, 0), 0, 0
    while at < len(words):
        word, (found, length) = words[at], _drugs_at(words, at, own)
        depth = max(0, depth + (word == "(") - (word == ")"))
        # A slash before a word that names no drug is part of a rate, as in "mg/day".
        splits = word in _LISTING | _JOINING and (word != "/" or _drugs_at(words, at + 1, own)[0])
        if splits and not found and not depth and not _is_article(words, at):
            if part.end:
                yield _closed(part)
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
            part.found, part.negated, part.before = list(found), _negates(part.words), len(part.words)
        elif not found:
            part.negated |= word in _NEGATING and not part.found and not _unknown_name(part.words)
            part.words.append(word)
        at += length
        part.end = tokens[at - 1].end()
    if part.end:
        yield _closed(part)


def _word(token: str) -> str:
    return "tylenol3" if re.fullmatch(_TYLENOL_3, token) else re.sub("(?<=.)['’]", "", fold(token))


def _closed(part: _Part) -> _Part:
    """Return the last part of a clause, negated if it ends as "sumatriptan not taken" does."""
    after = [word for word in part.words[part.before :] if word not in _TAKING and word not in "()"]
    part.negated |= bool(part.found and after) and after[-1] in _NEGATING_AFTER
    return part


def _is_plain(part: _Part) -> bool:
    """Whether the part has no negation, and no story around a known drug."""
    others = [at for at, word in enumerate(part.words) if _could_name(word)]
    beside = len(others) <= _PRODUCT_WORDS and all(at >= part.before for at in others)
    return _NEGATING.isdisjoint(part.words) and (beside or not part.found)


def _is_no_drug(part: _Part, own: OwnDrugs) -> bool:
    """Whether the owner has classed the part's name as `none`."""
    names = [drug.name for drug in own if drug.drug_class == "none"]
    if part.found:
        return all(drug.name in names for drug in part.found)
    return any(f" {name} " in f" {' '.join(part.words)} " for name in names)


def _is_name(name: str, said: str, words: Sequence[str], *, leading: bool) -> bool:
    """Whether unknown words pass for a drug: with a unit or capitals, or one word that leads or has a number."""
    if any(map(_NO_DRUG.fullmatch, words)):
        return False
    if re.search(rf"(?i)(?:{_UNITS})\b", _amount(said)):
        return True
    typed = [
        token
        for token in _TOKEN.findall(said)
        if fold(token) and _could_name(word := _word(token)) and word not in _NEGATING
    ]
    if len(typed) > len(name.split()):
        return False
    return all(token[0].isupper() for token in typed) or (len(typed) == 1 and (leading or bool(_amount(said))))


def _could_name(word: str) -> bool:
    return word[0].isalpha() and word not in _TAKING and not _FILLER.fullmatch(word)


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
        if (_could_name(word) and word not in _NEGATING) or (name == ["vitamin"] and word.isalpha() and not word[1:]):
            name.append(word)
        elif name:
            break
    return " ".join(name[:3])


def _amount(text: str) -> str:
    return " ".join(_AMOUNT.findall(re.sub(_NUMBERED, "", text)))
