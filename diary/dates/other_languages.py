"""Reads the commonest words of time in Slovak, Polish, German, French, Spanish and Russian questions.

A time is put into English for the rules to read. In doubt none is read, since a misread question ranks badly.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date
from functools import cache
from typing import Literal
from unicodedata import normalize

from diary.dates import ranges
from diary.dates.rules import Span
from diary.words import fold


@dataclass(frozen=True)
class _Language:
    """Each field is a pattern, which is folded before use and so may have no upper-case escapes."""

    signs: str
    """Words, none of them English or Czech, that show a doubtful word to be a time in this language."""
    lead_in: str
    """What stands before a month that is a time."""
    months: str
    """Twelve patterns, with spaces between them."""
    yesterday: str
    day_before_yesterday: str
    last_week: str
    last_month: str
    last_year: str
    recently: str
    asks_back: str
    """The start of a question in the past tense, or of a request to tell."""
    when: str
    first_person: str
    """Not folded, since a Spanish verb shows it by an accent."""
    newest: str
    oldest: str


_LANGUAGES = (
    _Language(
        signs="som|sme|kedy|ako|bol[aio]?",
        lead_in="v|vo",
        months="január[ai]? február[ai]? mar(?:ec|c[ai]) apríl[ai]? máj[ai]? jún[ai]? júl[ai]? august[ae]? "
        "septemb(?:er|r[ai]) októb(?:er|r[ai]) novemb(?:er|r[ai]) decemb(?:er|r[ai])",
        yesterday="včerajš(?:ok|ka)",
        day_before_yesterday="predvčerom",
        last_week=r"minul\w+ týžd(?:eň|ňa|ni)",
        last_month=r"minul\w+ mesiac[ai]?",
        last_year="vlani|minulého roka",
        recently="v poslednom čase|v poslednej dobe",
        asks_back=r"(?:čo|kde|kam|kto|ako|kedy|s kým) (?:[^ ]+ ){0,2}(?:som|sme|bol[aoi]?|stalo|dialo)|porozprávaj",
        when="kedy",
        first_person="som|sme|ma|mi",
        newest="posledný ?(?:raz|krát)",
        oldest="(?:po )?prvý ?(?:raz|krát)",
    ),
    _Language(
        signs="się|czy|kiedy|gdzie|był[aoy]?|był[ae]m|robił[ae]m",
        lead_in="we?",
        months="stycz(?:eń|ni[au]) lut(?:y|ego|ym) mar(?:zec|c[au]) kwie(?:cień|tni[au]) maj[au]? czerw(?:iec|c[au]) "
        "lip(?:iec|c[au]) sierp(?:ień|ni[au]) wrze(?:sień|śni[au]) październik[au]? listopad(?:a|zie) "
        "grud(?:zień|ni[au])",
        yesterday="wczoraj",
        day_before_yesterday="przedwczoraj",
        last_week=r"(?:zeszł|ubiegł)\w+ (?:tydzień|tygodni[au])",
        last_month=r"(?:zeszł|ubiegł)\w+ miesiąc[au]?",
        last_year=r"(?:zeszł|ubiegł)\w+ roku?",
        recently="niedawno|ostatnio|w ostatnim czasie",
        asks_back=r"(?:co|gdzie|dokąd|kto|jak\w{0,2}|kiedy|z kim) (?:[^ ]+ ){0,2}"
        r"(?:\w+(?:ł[ae]m|l[iy]śmy)|był[aoy]?|stało|działo|wydarzyło)|opowiedz",
        when="kiedy",
        first_person=r"mnie|mi|\w+(?:ł|[aeiy]l|szedl)[ae]m|\w+[łl][iy][śs]my",
        newest="ostatnio|(?:po )?raz ostatni|ostatni raz",
        oldest="(?:po )?raz pierwszy|pierwszy raz",
    ),
    _Language(
        signs="ich|wir|habe|haben|wann|wie|passiert|seit|vor|nach|anfang|mitte|ende",
        lead_in="im|vom",
        months="januar|jänner februar märz|maerz april mai juni juli august september oktober november dezember",
        yesterday="gestern",
        day_before_yesterday="vorgestern",
        last_week="(?:letzte|vergangene|vorige)[nr]? woche",
        last_month="(?:letzte|vergangene|vorige)[nmr] monats?",
        last_year="(?:letzte|vergangene|vorige)[nms] jahr(?:es)?",
        recently="kürzlich|neulich|vor kurzem|in letzter zeit",
        asks_back=r"(?:was|wo|wohin|wer|wen|wie|wann|mit wem|welche\w?) (?:\w+ )?"
        r"(?:war|waren|hatten?|geschah|habe? ich|haben wir|bin ich|sind wir|ist .{0,40}passiert)|erzähle? mir",
        when="wann",
        first_person="ich|wir|mich|mir|uns",
        newest="zuletzt|(?:das|zum) letzten? mal|letztmals",
        oldest="(?:das|zum) ersten? mal|erstmals",
    ),
    _Language(
        signs="j'ai|j'étais|ai-je|étais-je|qu'ai|qu'est|est-ce|s'est|c'était|nous|avec|quoi|quand|soir|matin"
        "|depuis|avant|après",
        lead_in="en|mois d[e']",
        months="janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
        yesterday="hier",
        day_before_yesterday="avant[- ]hier",
        last_week="semaine (?:dernière|passée)",
        last_month="mois (?:dernier|passé)",
        last_year="l'(?:année (?:dernière|passée)|an (?:dernier|passé))",
        recently="récemment|dernièrement|ces derniers temps",
        asks_back=r"(?:qu|que|quel\w*|qui|où|comment|quand|avec qui)\b.{0,16}\b(?:ai|avons|étai[st]|étions|s'est)"
        "|raconte",
        when="(?:c'était |c'est |à |de )?quand",
        first_person="je|j|nous|m",
        newest="(?:pour )?la dernière fois",
        oldest="(?:pour )?la première fois",
    ),
    _Language(
        signs="qué|cuándo|dónde|quién|hice|fue|fui|estuve|pasó|desde|antes|después",
        lead_in="en|mes de",
        months="enero febrero marzo abril mayo junio julio agosto sep?tiembre octubre noviembre diciembre",
        yesterday="ayer|anoche",
        day_before_yesterday="anteayer|antes de ayer",
        last_week="semana pasada",
        last_month="mes pasado",
        last_year="año pasado",
        recently="recientemente|últimamente|hace poco(?! [a-z])",
        asks_back=r"(?:qué|a?dónde|quién|cómo|cuándo|con quién) (?:[^ ]+ ){0,2}"
        r"(?:hice|hicimos|fue|fui|fuimos|estuv\w+|estaba|pasó|vi)|cuéntame|háblame",
        when="cuándo",
        first_person=r"yo|me|nos|he|vi|fui|di|hice|vine|puse|pude|dije|\w*tuve|\w+[ai]mos"
        r"|(?!qué|café|bebé|aquí|allí)\w{2,}[éí]",
        newest="(?:por |la )última vez",
        oldest="(?:por |la )primera vez",
    ),
    _Language(
        signs="с|после|начале|середине|конце",
        lead_in="в",
        months="январ[ьяе] феврал[ьяе] март[ае]? апрел[ьяе] ма[йяе] июн[ьяе] июл[ьяе] август[ае]? сентябр[ьяе] "
        "октябр[ьяе] ноябр[ьяе] декабр[ьяе]",
        yesterday="вчера",
        day_before_yesterday="позавчера",
        last_week=r"прошл\w+ недел[яеию]",
        last_month=r"прошл\w+ месяц[ае]?",
        last_year=r"прошл\w+ год[ау]?",
        recently="недавно|в последнее время|на днях",
        asks_back=r"(?:что|где|куда|кто|как|когда|с кем) (?:[^ ]+ ){0,3}\w+[аеиыя]л[аои]?(?:с[ья])?|расскажи",
        when="когда",
        first_person="я|мы|меня|мне|нас",
        newest="(?:в )?последний раз",
        oldest="впервые|(?:в )?первый раз",
    ),
)
_ENGLISH = "jan feb mar apr may jun jul aug sep oct nov dec".split()
_TIMES = ("yesterday", "day_before_yesterday", "last_week", "last_month", "last_year")
# Also names or other words, so each needs a lead-in or a sign of its language: "Mars 2020", German "hier".
_DOUBTFUL = frozenset(
    """april aprila avril abril august augusta auguste agosto jun juna juni junio jul jula juli julio mai maj maja maji
    maju mayo mars marzo marec marca marci marcu luty lipiec lipca марта августа hier ayer""".split()
)
_SIDES = {
    "since": "seit(?: dem| der)?|ab|depuis(?: l[ea])?|desde(?: el| la)?|od|с|со",
    "before": "vor(?: dem| der)?|avant(?: l[ea])?|antes de(?:l| la)?",
    "after": "nach(?: dem| der)?|apres(?: l[ea])?|despues de(?:l| la)?|после",
}
# A time after these ends a range, or is counted from another day than today: "mein letztes Jahr".
_NOT_AFTER = re.compile(
    r"\b(?:(?:bis|zwischen|jusqu'\w+|hasta|entre|do|pred|przed|po|до|по|между)(?: (?:zum|zur|dem|el|la|le))?"
    r"|(?:mein|sein|ihr|unser)\w{0,2}|das|die|[0-9]+\.? (?:al|au|et|y|und|i|и)) $|[-–] ?$"
)
# "Die letzte Woche der Ferien" and "l'année passée à Lyon" are not counted from today.
_NOT_BEFORE = {
    "gestern": "vor",
    "woche": "des|der|im|vo[mnr]",
    "monat": "des|der|vor",
    "jahr": "des|der|vor",
    "passe": "a|en|au|chez|avec|ensemble",
}
_YEAR = r"((?:19|20)[0-9][0-9])(?! ?(?:[$€]|eur|zl|руб|k?m\b))(?: (?:года|г|roku|roka|r)\b)?"
_NEGATION = "nicht|nichts|nie|pas|no|не"
# After a comma, any other word may begin the real question: "Kiedy pierwszy raz tam byłem, co jadłem?"
_SECOND_CLAUSE = re.compile(r", (?!(?:dass|als|когда|kiedy|gdy|ked|co som)\b)")
_RECENTLY = "|".join(language.recently for language in _LANGUAGES)


def named(text: str, today: date) -> Span | None:
    """Find the one time that folded text names: a month or a day with its year, yesterday, last week, month or year."""
    found = [each for language in _LANGUAGES for each in (*_periods(text, language), *_months(text, language))]
    if not found:
        return None
    match, english = max(found, key=lambda each: len(each[0][0]))
    before = text[: match.start()]
    # Several times may be a range.
    if any(other.end() <= match.start() or other.start() >= match.end() for other, _ in found):
        return None
    phrase = match[0]
    for side, words in _SIDES.items():
        if edge := re.search(rf"\b(?:{words}) $", before):
            english, phrase, before = f"{side} {english}", edge[0] + phrase, before[: edge.start()]
            break
    span = None if _NOT_AFTER.search(before) else ranges.named(english, today, ahead=False)
    return span and replace(span, phrase=phrase)


def recently(text: str) -> re.Match[str] | None:
    """Find a word for "recently" in folded text. Polish "ostatnio" is none in a question that asks when."""
    found = _search(_RECENTLY, text)
    return None if found and found[0] == "ostatnio" and "kiedy" in text else found


def asks_back(clause: str) -> bool:
    """Whether a folded clause asks what happened, or asks to be told."""
    start = re.sub(r"^[¿¡ ]*(?:(?:a|und|et|y|а|и) )?", "", clause)
    return any(_pattern(each.asks_back).match(start) for each in _LANGUAGES) and not _search(_NEGATION, clause)


def order(question: str, text: str) -> tuple[Literal["newest", "oldest"], str] | None:
    """Find the order that "when did I last" or "first" asks for, and its words in `text`, the folded question."""
    for language in _LANGUAGES:
        if not re.match(rf"\W*(?:(?:a|und|et|y|а|и) )?{fold(language.when)}\b", text) or _SECOND_CLAUSE.search(text):
            continue
        newest, oldest = _search(language.newest, text), _search(language.oldest, text)
        if not (found := newest or oldest) or (newest and oldest) or "," in text[: found.start()]:
            continue
        # Without names, whose endings may be a verb's: "z Michałem", "José".
        words = filter(str.islower, re.findall(r"\w+", normalize("NFC", question)))
        if any(re.fullmatch(language.first_person, word) for word in words):
            return "newest" if newest else "oldest", found[0]
    return None


def _periods(text: str, language: _Language) -> Iterator[tuple[re.Match[str], str]]:
    """Yield the times that are counted from today, each with its English words."""
    signed = _search(language.signs, text)
    for name in _TIMES:
        for match in _pattern(getattr(language, name)).finditer(text):
            ends = "|".join(words for part, words in _NOT_BEFORE.items() if part in match[0])
            if ends and _pattern(ends).match(text, match.end() + 1) and text[match.end()] == " ":
                continue
            if signed or match[0] not in _DOUBTFUL:
                yield match, name.replace("_", " ")


def _months(text: str, language: _Language) -> Iterator[tuple[re.Match[str], str]]:
    """Yield the months and days that have a year, each with its English words."""
    # Most questions have no year, and compiling the patterns would slow a command.
    if not re.search("[0-9]{4}", text) and not _search(language.last_year, text):
        return
    forms = fold(language.months).split()
    month, signed = "|".join(forms), _search(language.signs, text)

    def in_english(word: str) -> str:
        return next(name for name, form in zip(_ENGLISH, forms, strict=True) if re.fullmatch(form, word))

    for match in _pattern(rf"(?:{language.last_year}) (?:{language.lead_in}) ({month})(?! [0-9])").finditer(text):
        yield match, f"in {in_english(match[1])} last year"
    for match in _pattern(
        rf"(?:({language.lead_in}) ?)?(?:([0-3]?[0-9])(?:\.|er|-го)? (?:de )?)?({month}) (del? )?"
        rf"(?:{_YEAR}|{language.last_year})"
    ).finditer(text):
        lead_in, day, word, of, year = match.groups()
        # "Mai und Juni 2023" is more than June.
        listed = _search(rf"(?:{month}),? (?:\w+ )?$", text[max(match.start() - 30, 0) : match.start()])
        if not listed and (lead_in or day or of or signed or word not in _DOUBTFUL):
            yield match, f"{day or 'in'} {in_english(word)} {year or 'last year'}"


def _search(words: str, text: str) -> re.Match[str] | None:
    return _pattern(words).search(text)


@cache
def _pattern(words: str) -> re.Pattern[str]:
    """Compile a pattern for whole words of folded text. A hyphen joins: "avant-dernière"."""
    return re.compile(rf"(?<![\w-])(?:{fold(words)})(?!\w)")
