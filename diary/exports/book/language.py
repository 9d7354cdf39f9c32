"""The book's language: how it is told, and the dates and few words that the book adds in it."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date

from babel.dates import format_date, format_skeleton

from diary.search import languages, terms

SAMPLE_CHARS = 1_000

# Typst has the word for the contents.
_NOUNS = "diary", "plan", "summary"
_WORDS = {
    "en": "Diary Plan Summary",
    "cs": "Deník Plán Shrnutí",
    "sk": "Denník Plán Zhrnutie",
    "pl": "Dziennik Plan Podsumowanie",
    "de": "Tagebuch Plan Zusammenfassung",
    "fr": "Journal Programme Résumé",
    "es": "Diario Plan Resumen",
    "ru": "Дневник План Итоги",
    "uk": "Щоденник План Підсумки",
    "it": "Diario Programma Riepilogo",
    "pt": "Diário Plano Resumo",
    "nl": "Dagboek Plan Samenvatting",
    "sv": "Dagbok Plan Sammanfattning",
    "da": "Dagbog Plan Resumé",
    "nb": "Dagbok Plan Sammendrag",
    "fi": "Päiväkirja Suunnitelma Yhteenveto",
    "hu": "Napló Terv Összefoglaló",
    "ro": "Jurnal Plan Rezumat",
    "tr": "Günlük Plan Özet",
}


@dataclass(frozen=True)
class Language:
    code: str

    def word(self, noun: str) -> str:
        return _WORDS.get(self.code, _WORDS["en"]).split()[_NOUNS.index(noun)]

    def month(self, day: date) -> str:
        return _capitalized(format_skeleton("yMMMM", day, locale=self._locale))

    def day(self, day: date) -> str:
        return _capitalized(format_date(day, "full", self._locale))

    def span(self, first: date, last: date) -> str:
        return " – ".join(format_date(day, "long", self._locale) for day in sorted({first, last}))

    def of(self, text: str) -> str:
        """Return the language to hyphenate a text in: its own, if that is clear."""
        guess = _guess(text)
        return self.code if guess.language == languages.UNKNOWN else guess.language

    @property
    def _locale(self) -> str:
        # The day before the month, as on the pages.
        return "en_GB" if self.code == languages.ENGLISH else self.code


def of_most(texts: Iterable[str]) -> Language | None:
    """Tell the language that most of the texts are in. None if no text shows any."""
    votes: Counter[str] = Counter()
    for guess in map(_guess, texts):
        votes.update(dict.fromkeys(guess.likeliest, 3 if guess.language != languages.UNKNOWN else 1))
    return Language(votes.most_common(1)[0][0]) if votes else None


def _guess(text: str) -> languages.Guess:
    return languages.Guess(terms.unfolded_words(text[:SAMPLE_CHARS]))


def _capitalized(text: str) -> str:
    return text[:1].upper() + text[1:]
