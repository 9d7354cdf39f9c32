"""The English and Czech words for times, folded."""

from integrations.formats import date_forms


def _numbered(names: str, start: int) -> dict[str, int]:
    return {form: n for n, forms in enumerate(names.split(), start) for form in forms.split("/")}


MONTHS = date_forms.MONTH_NUMBERS | _numbered(
    "leden/ledna/lednu unor/unora/unoru brezen/brezna/breznu duben/dubna/dubnu kveten/kvetna/kvetnu "
    "cerven/cervna/cervnu cervenec/cervence/cervenci srpen/srpna/srpnu zari rijen/rijna/rijnu "
    "listopad/listopadu prosinec/prosince/prosinci",
    1,
)
WEEKDAYS = _numbered(" ".join(date_forms.WEEKDAYS), 0) | _numbered(
    "pondeli utery streda/stredu ctvrtek patek sobota/sobotu nedele/nedeli", 0
)
# Seasons are the northern meteorological ones, by first month.
SEASONS = {
    form: 3 * n
    for form, n in _numbered("spring/jaro/jare summer/leto/lete autumn/fall/podzim winter/zima/zime/zimu", 1).items()
}
COUNTS = _numbered(
    "a/an/one/jednim two/couple/dvema/dva/dve three/few/tremi/tri/par four/ctyrmi/ctyri five/peti/pet six/sesti "
    "seven/sedmi eight/osmi nine/deviti ten/deseti eleven twelve",
    1,
)
UNITS = {
    form: forms.split("/")[0]
    for forms in (
        "day/days/dnem/dny/dni/dnu",
        "week/weeks/tyden/tydnem/tydny/tydnu/tydne",
        "weekend/weekends/vikend/vikendu",
        "month/months/mesic/mesicem/mesici/mesice/mesicu",
        "year/years/rok/rokem/roky/lety/roku/roce",
    )
    for form in forms.split("/")
}
DAYS_FROM_TODAY = {
    "day before yesterday": -2,
    "predevcirem": -2,
    "yesterday": -1,
    "last night": -1,
    "vcera": -1,
    "today": 0,
    "tonight": 0,
    "this morning": 0,
    "this afternoon": 0,
    "this evening": 0,
    "dnes": 0,
    "dneska": 0,
    "tomorrow": 1,
    "zitra": 1,
    "day after tomorrow": 2,
    "pozitri": 2,
}
YEARS_BACK = {"this year": 0, "letos": 0, "last year": 1, "loni": 1, "vloni": 1, "predloni": 2}
