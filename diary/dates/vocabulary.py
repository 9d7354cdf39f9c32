"""The English and Czech words for times, folded."""

from datetime import timedelta

from integrations.formats import dates


def _numbered(names: str, start: int) -> dict[str, int]:
    return {form: n for n, forms in enumerate(names.split(), start) for form in forms.split("/")}


MONTHS = dates.MONTH_NUMBERS | _numbered(
    "leden/ledna/lednu/lednem unor/unora/unoru/unorem brezen/brezna/breznu/breznem duben/dubna/dubnu/dubnem "
    "kveten/kvetna/kvetnu/kvetnem cerven/cervna/cervnu/cervnem cervenec/cervence/cervenci/cervencem "
    "srpen/srpna/srpnu/srpnem zari rijen/rijna/rijnu/rijnem listopad/listopadu/listopadem "
    "prosinec/prosince/prosinci/prosincem",
    1,
)
WEEKDAYS = _numbered(" ".join(dates.WEEKDAYS), 0) | _numbered(
    "pondeli/pondelka/pondelim utery/uterka/uterym streda/stredu/stredy/stredou ctvrtek/ctvrtka/ctvrtku/ctvrtkem "
    "patek/patku/patkem sobota/sobotu/soboty/sobotou nedele/nedeli",
    0,
)
# In a question these are mostly other words: "sat", "sun", "po".
SHORT_WEEKDAYS = _numbered("mon/po tue/tues/ut wed/st thu/thur/thurs/ct fri/pa sat/so sun/ne", 0)
# Seasons are the northern meteorological ones, by first month.
SEASONS = {
    form: 3 * n
    for form, n in _numbered(
        "spring/jaro/jare/jara summer/leto/lete/leta autumn/fall/podzim/podzimu winter/zima/zime/zimu/zimy", 1
    ).items()
}
COUNTS = _numbered(
    "a/an/one/jeden/jednim/jednou two/couple/dvema/dva/dve/dvou three/few/tremi/trema/tri/trech/par/nekolika "
    "four/ctyrmi/ctyri/ctyrech five/peti/pet six/sesti/sest seven/sedmi/sedm eight/osmi/osm nine/deviti/devet "
    "ten/deseti/deset eleven/jedenacti/jedenact twelve/dvanacti/dvanact thirteen/trinacti/trinact "
    "fourteen/ctrnacti/ctrnact",
    1,
) | {"twenty": 20, "dvaceti": 20, "dvacet": 20, "thirty": 30, "triceti": 30, "tricet": 30}
A_FEW = ("few", "couple", "par", "nekolika")
UNITS = {
    form: forms.split("/")[0]
    for forms in (
        "day/days/den/dnem/dny/dni/dnu/dnech",
        "week/weeks/tyden/tydnem/tydny/tydnu/tydne/tydnech",
        "weekend/weekends/vikend/vikendu",
        "month/months/mesic/mesicem/mesici/mesice/mesicu/mesicich",
        "year/years/rok/rokem/roky/lety/roku/roce/let/letech",
    )
    for form in forms.split("/")
}
DAYS_FROM_TODAY = {
    "day before yesterday": -2,
    "predevcirem": -2,
    "predvcerejskem": -2,
    "yesterday": -1,
    "last night": -1,
    "vcera": -1,
    "vcerejsek": -1,
    "vcerejska": -1,
    "minulou noc": -1,
    "today": 0,
    "tonight": 0,
    "this morning": 0,
    "this afternoon": 0,
    "this evening": 0,
    "dnes": 0,
    "dneska": 0,
    "dnesek": 0,
    "tomorrow": 1,
    "zitra": 1,
    "zejtra": 1,
    "zitrek": 1,
    "zitrka": 1,
    "day after tomorrow": 2,
    "pozitri": 2,
}
YEARS_BACK = {"this year": 0, "letos": 0, "last year": 1, "loni": 1, "vloni": 1, "lonska": 1, "predloni": 2}
NOW = ("now", "right now", "just now", "ted", "prave ted", "nyni")
DURATIONS = {
    form: timedelta(minutes=minutes)
    for minutes, forms in {
        1: "m min mins minute minutes minutou minutami",
        60: "h hr hrs hour hours hodinou hodinami",
        24 * 60: "d day days",
        7 * 24 * 60: "w week weeks",
    }.items()
    for form in forms.split()
}
# The hour that each stands for when no time is given.
PARTS_OF_DAY = {
    form: hour
    for hour, forms in {
        8: "morning rano",
        10: "dopoledne",
        12: "noon midday poledne",
        15: "afternoon odpoledne",
        20: "evening vecer",
        22: "night noci",
    }.items()
    for form in forms.split()
}
