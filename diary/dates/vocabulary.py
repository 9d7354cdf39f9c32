"""The English and Czech words for times, folded."""

from datetime import timedelta
from typing import TypeVar

from integrations.formats import dates

_Meaning = TypeVar("_Meaning")


def _by_form(meanings: dict[_Meaning, str]) -> dict[str, _Meaning]:
    """Map each word to its meaning, given each meaning's words with slashes between them."""
    return {form: meaning for meaning, forms in meanings.items() for form in forms.split("/")}


def _numbered(names: str, start: int) -> dict[str, int]:
    return _by_form(dict(enumerate(names.split(), start)))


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
SEASONS = _by_form(
    {
        3: "spring/jaro/jare/jara",
        6: "summer/leto/lete/leta",
        9: "autumn/fall/podzim/podzimu",
        12: "winter/zima/zime/zimu/zimy",
    }
)
# By month and day.
HOLIDAYS = _by_form(
    {
        (1, 1): "new year's day/new year’s day/new years day/novy rok/noveho roku/novem roce/novym rokem",
        (12, 24): "christmas eve/stedry den/stedry vecer/stedreho dne/stedrem dni/stedrym dnem",
        (12, 25): "christmas day/bozi hod vanocni",
        (12, 26): "boxing day",
        (12, 31): "new year's eve/new year’s eve/new years eve/silvestr/silvestra/silvestru/silvestrem",
    }
)
CHRISTMAS = ("christmas", "xmas", "vanoce", "vanoc", "vanocich", "vanoci")
# Recall does not know their days, but a number after one is its year.
OCCASIONS = (
    *("easter", "halloween", "thanksgiving", "advent", "new year", "holidays"),
    *("velikonoce", "velikonocich", "dusicky", "dusickach", "adventu", "prazdniny", "prazdninach"),
)
# Which of how many equal shares of a week, a month, a season or a year.
SHARES = _by_form(
    {
        (1, 3): "early/beginning of/start of/zacatek/zacatkem/zacatku/pocatkem/pocatku",
        (2, 3): "mid/middle of/polovine/poloviny/pulce/pulky/uprostred",
        (3, 3): "late/end of/konec/koncem/konci/konce",
        (1, 2): "first half of/prvni polovine/prvni pulce/prvni pololeti/prvnim pololeti/1. pololeti",
        (2, 2): "second half of/druhe polovine/druhe pulce/druhe pololeti/druhem pololeti/2. pololeti",
        (1, 4): "first quarter of/q1/prvni ctvrtleti/prvnim ctvrtleti/1. ctvrtleti",
        (2, 4): "second quarter of/q2/druhe ctvrtleti/druhem ctvrtleti/2. ctvrtleti",
        (3, 4): "third quarter of/q3/treti ctvrtleti/tretim ctvrtleti/3. ctvrtleti",
        (4, 4): "fourth quarter of/last quarter of/q4/ctvrte ctvrtleti/ctvrtem ctvrtleti/4. ctvrtleti",
    }
)
COUNTS = _numbered(
    "a/an/one/jeden/jednim/jednou two/couple/dvema/dva/dve/dvou three/few/tremi/trema/tri/trech/par/nekolika "
    "four/ctyrmi/ctyrma/ctyri/ctyrech five/peti/pet six/sesti/sest seven/sedmi/sedm eight/osmi/osm nine/deviti/devet "
    "ten/deseti/deset eleven/jedenacti/jedenact twelve/dvanacti/dvanact thirteen/trinacti/trinact "
    "fourteen/ctrnacti/ctrnact",
    1,
) | {"twenty": 20, "dvaceti": 20, "dvacet": 20, "thirty": 30, "triceti": 30, "tricet": 30}
HOURS = _numbered(
    "one/jednu/jedne two/dve/druhe three/tri/treti four/ctyri/ctvrte five/pet/pate six/sest/seste seven/sedm/sedme "
    "eight/osm/osme nine/devet/devate ten/deset/desate eleven/jedenact/jedenacte twelve/dvanact/dvanacte",
    1,
)
# In minutes. Czech counts towards the hour that it names: "půl osmé" is 7:30.
PAST_THE_HOUR = _by_form(
    {-45: "ctvrt na", -30: "pul", -15: "tri ctvrte na/trictvrte na/quarter to", 15: "quarter past", 30: "half past"}
)
A_FEW = ("few", "couple", "par", "nekolika")
UNITS = _by_form(
    {
        "day": "day/days/den/dnem/dny/dnama/dni/dnu/dnech",
        "week": "week/weeks/tyden/tydnem/tydny/tydnama/tydnu/tydne/tydnech",
        "weekend": "weekend/weekends/vikend/vikendu",
        "month": "month/months/mesic/mesicem/mesici/mesicema/mesice/mesicu/mesicich",
        "year": "year/years/rok/rokem/roky/rokama/lety/roku/roce/let/letech",
    }
)
DAYS_FROM_TODAY = _by_form(
    {
        -2: "day before yesterday/predevcirem/predvcerejskem",
        -1: "yesterday/last night/vcera/vcerejsek/vcerejska/minulou noc",
        0: "today/tonight/this morning/this afternoon/this evening/dnes/dneska/dnesek",
        1: "tomorrow/zitra/zejtra/zitrek/zitrka",
        2: "day after tomorrow/pozitri",
    }
)
YEARS_BACK = {"this year": 0, "letos": 0, "last year": 1, "loni": 1, "vloni": 1, "lonska": 1, "predloni": 2}
NOW = ("now", "right now", "just now", "ted", "prave ted", "nyni")
DURATIONS = _by_form(
    {
        timedelta(minutes=1): "m/min/mins/minute/minutes/minutou/minutami/minutama/minutu/minuty/minut",
        timedelta(hours=1): "h/hr/hrs/hour/hours/hodinou/hodinami/hodinama/hodinu/hodiny/hodin",
        timedelta(days=1): "d/day/days",
        timedelta(weeks=1): "w/week/weeks",
    }
)
# The hour that each stands for when no time is given.
PARTS_OF_DAY = _by_form(
    {
        8: "morning/rano",
        10: "dopoledne",
        12: "noon/midday/poledne",
        15: "afternoon/odpoledne",
        20: "evening/vecer",
        22: "night/noci",
    }
)
