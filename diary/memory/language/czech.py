"""Czech, without accents. An imperfective order ("používej") states a habit, and a perfective one ("použij") a task."""

from diary.memory.language import Cues, listed

_HABITS = """pouzivej uzivej pis davej pridavej spoustej poustej delej nechavej vytvarej ukladej odpovidej mluv drz
    dodrzuj commituj komituj pushuj testuj formatuj loguj pojmenovavej odsazuj preferuj uprednostnuj instaluj importuj
    exportuj kontroluj komentuj dokumentuj mockuj merguj rebasuj squashuj upravuj edituj men maz mazej sahej vkladej
    volej nasazuj generuj ptej vysvetluj omlouvej prepisuj vypisuj posilej vracej zapisuj hardcoduj odstranuj rad
    zakladej oznacuj validuj vyhazuj zacinej komunikuj preskakuj ignoruj vymyslej prekladej spoj pinuj overuj
    tykej vykej zapominej zkracuj skladej pripojuj pridrzuj obaluj osetruj rozdeluj vynechavej uvadej zminuj verzuj"""
_TASKS = """pouzij napis dej pridej spust pust udelej nech vytvor uloz odpovez oprav uprav zmen smaz odstran zkontroluj
    otestuj nainstaluj aktualizuj prepis prejmenuj presun najdi ukaz vysvetli podivej zkus vrat nasad preloz shrn dopln
    zeptej prepni prejdi zformatuj naformatuj refaktoruj implementuj commitni pushni pojmenuj vypis posli zaloz
    nastav priprav projdi rekni zapis vygeneruj pockej pokracuj obal uved zvys nahrad zacni vloz osetri bud
    dopis zdokumentuj zaregistruj upozorni"""
_WE = """pouzivame piseme davame delame mame jedeme spoustime commitujeme pushujeme testujeme formatujeme drzime
    pojmenovavame logujeme mockujeme mergujeme ukladame nasazujeme odsazujeme pouziva preferujeme poustime
    squashujeme rebasujeme generujeme instalujeme verzujeme komentujeme upravujeme editujeme vracime resime"""
_PLACE = "projektu/repu/repozitari/tymu/firme"


def _orders(verbs: str) -> frozenset[str]:
    """Form each imperative as said to one person and to several."""
    return frozenset(verb + ending for verb in verbs.split() for ending in ("", "te"))


# Negated verbs, each with its plain form.
NEGATED = {f"ne{verb}": verb for verb in _orders(_HABITS) | listed(_WE)}

# The English for words that rules often have, so that a rule meets its reversal in the other language. By stem.
ENGLISH_STEMS = {
    "komentar": "comment", "spoust": "run", "poust": "run", "pred": "before", "po": "after",
    "bez": "without", "odpovid": "answer", "emoj": "emoji", "databaz": "database", "migrak": "migration",
    "dokumentak": "documentation", "vetv": "branch", "funkk": "function", "promenn": "variable", "kod": "code",
    "zprav": "message", "soubor": "file", "trid": "class", "produkk": "production", "hesl": "password",
}  # fmt: skip


class Czech:
    """The same kinds of word as `English`, which explains them."""

    free_order = True
    common = listed("""a se si je jsou to ten ta tu tady zde prosim vzdy vzdycky uz jen pouze mi nam ti by bys ze s i
        nebo ale taky take tak jako vsechny vsechno kazdy musi maji ma byt mel mely radsi radeji zasadne nikdy zadne
        zadny jsem jsi proc jak co kde chci uz pres jsme tam tohle ted diky mas porad nezapomen""")
    verbs = _orders(_HABITS) | _orders(_TASKS)
    light = _orders("pouzivej uzivej pouzij pis davej dej pridavej pridej delej preferuj prejdi prepni vkladej")
    light |= listed("pouzivame pouziva pouzivat piseme psat davat pridavat preferuji preferuju chci")
    finite = listed("je jsou byl byla bylo byly neni nejsou jsem jsi funguje nevidim nebezi")
    prepositions = listed("v ve pro na do u pri kdyz pokud z k ke")
    of_programs = _orders("ukaz vrat vypis posli nastav uloz posilej vracej vypisuj")
    glue = listed("a ani prosim tady jen uz pouzivat")
    conditions = listed("pred po bez krome mimo")

    fillers = Cues("""prosim/prosimte/a/ale/tak/ok/jo/ano/hele/diky/dik/super/dobre/fajn/jeste/taky/sakra/kurva/proboha,
        btw/no/ahoj/mimochodem/jinak/vlastne/ted/pak/potom, prosim te, jeste jedna vec, my tu/tady, do prdele/haje""")
    objections = Cues("ne/nene/spatne/zase/znovu/stop/blbe, takhle/to ne, to je spatne")
    insisting = Cues("""kolikrat, kolikrat ti mam/to rikat/opakovat, rikal/rikala/psal/psala jsem, rikal/rikala jsem ti,
        uz jsem ti rikal/rikala/psal, naposledy, uz potreti/podruhe, proc porad/zase""")
    reminders = Cues("pamatuj/zapamatuj/pravidlo/konvence/priste, pamatuj/zapamatuj si, do budoucna")
    requests = Cues("muzes/muzete, mohl/mohla bys")
    addressed = Cues("musis/musite, mel/mela bys, chci abys")
    we = Cues(", ".join(f"{verb}/ne{verb}" for verb in _WE.split() if verb != "mame"))
    wishes = Cues("""preferuji/preferuju/uprednostnuji/nesnasim, mam radsi/radeji/rad/rada, radsi/radeji mam/bych,
        nemam rad/rada, davam prednost, vadi mi""")
    occasions = Cues("""kdykoli/kdykoliv, pokazde/vzdy/vzdycky kdyz, pred/po kazdym/kazde/kazdou/kazdem, pri psani,
        kdyz reknu/napisu/pises/pridavas/menis/delas/upravujes/vytvaris, pred commitem/pushem/mergem, bez ptani""")
    moving_on = Cues("ted/pak/potom, a ted/pak/potom, oprav/vrat/predelej/smaz, dokud")

    always = Cues("vzdy/vzdycky/pokazde/zasadne/vyhradne")
    never = Cues("nikdy/nesmis/nesmite, uz nikdy, za zadnych okolnosti, v zadnem pripade")
    standing = Cues("odted/odtedka/odnyni/napriste/nadale/natrvalo, od ted/tedka/nynejska/dneska, od teto chvile")
    here = Cues(f"v/na tomhle/tomto/tom/nasem/nasi/celem {_PLACE}, v {_PLACE}, u nas")
    everywhere = Cues("""ve vsech projektech/repech/repozitarich, ve vsech mych projektech/repech,
        v kazdem/jakemkoli/zadnem projektu/repu/repozitari, pro vsechny projekty""")
    temporary = Cues("zatim/tentokrat/dnes/dneska/docasne/prozatim/zitra/vyjimecne, pro ted, na chvili")
    pointing = Cues("to/tohle/toto/ten/tenhle/tento/tuhle/tuto/tomhle/tomto/teto/tam/sem/toho/takhle/ho")
    recording = Cues("""pravidlo/pravidla/pravidel/konvence/konvenci/pamatuj/zapamatuj/nezapomen/priste/obecne,
        na pameti, do budoucna/pameti, bez vyjimky, claude/agents/gemini md, zapis/poznamenej/zvykni si,
        nas standard/styl, zase/opet jsi/si""")
    telling = Cues("nikdy jsem/jsme/nebyl/nebyla/nebylo, vzdy/vzdycky spadne/pada/selze")
    correcting = Cues(f"misto/namisto/radsi/radeji/abys/prestan/{'/'.join([*NEGATED, *_HABITS.split(), *_WE.split()])}")

    choosing = Cues("pouzij/pouzijte/pouzivej/pouzivejte/pouzivame/pouziva/preferuj, prejdi/prepni/prejdete/jedeme na")
    leaving = Cues("prejdi z")
    dont = Cues("nechci abys, nemel/nemela bys, nemeli byste")
    stop = Cues("prestan/prestante, uz zadne/zadny, dost bylo")
    shunning = Cues("vyhybej/vyhni/vyvaruj/vyhybejte/zadne/zadny/zadna/nechci/bez")
    contrast = Cues("misto/namisto/ne/nikoli/nikoliv/nez, a ne")
    negation = Cues("""ne/nikdy/misto/namisto/nikoli/nikoliv/nez/zadne/zadny/zadna/prestan/nechci/nesmis/nesmi/vyhybej,
        vyhni/nesnasim/nemam""")
    modal = Cues("musi/museji/nesmi/nesmeji, ma/maji/mely/mel byt/mit, by mel/mely/mela/nemel/nemely")
    placed = Cues("""patri do/pod/vedle, se pisou/pisi/davaji/jmenuji/ukladaji, jsou vzdy/vzdycky,
        vzdy/vzdycky v/ve/do/pres""")
    banned = Cues("je/jsou zakazany/zakazane/zakazano/zakazana/povinne/povinny/tabu")
    allowed = Cues("je/jsou ok/povoleny/povolene, v poradku")
    reasons = Cues("protoze/jelikoz/nebot/jinak/aby")

    hedges = Cues("mozna/asi/snad/casem/uvazuju/uvazujeme/premyslim/zvazujeme, mohli bychom, co kdyby, budeme")
    decisions = Cues("""rozhodli/dohodli/domluvili/vybrali/zvolili/shodli/rozhodnuti/rozhodl/rozhodla, pujdeme do/s,
        zustaneme u""")
    gotchas = Cues("""pozor/bacha/pricina/pricinou/zadrhel/hacek/jinak, ukazalo se, problem/chyba byl/byla,
        funguje jen/pouze, nefunguje/pada/spadne bez/kdyz/pokud""")
    destroying = Cues("""rm/sudo, force push/pushuj/pushni, push force/f, reset hard, no verify,
        bez ptani/zeptani/potvrzeni""")
    removing = Cues("smaz/maz/mazej/vymaz/promaz/odstran/odstranuj/zahod/zahazuj/prepis/prepisuj/dropni/resetuj/vypni")
    valuables = Cues("""soubor/soubory/slozku/slozky/adresar/vetev/vetve/databazi/db/tabulky/tabulku/data/nastaveni,
        klice/zalohy/vse/vsechno/zmeny/logy/testy/migrace/historii/modules/branch/cache""")
    typical = (never, dont, stop, we, wishes, contrast, insisting, standing, modal, decisions, shunning, occasions)


CZECH = Czech()
