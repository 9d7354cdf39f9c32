"""Czech, without accents. An imperfective order ("používej") states a habit, and a perfective one ("použij") a task."""

from diary.memory.language.word_kinds import Cues, Language, listed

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


def _orders(verbs: str, prefix: str = "") -> frozenset[str]:
    """Each order as said to one person and to several."""
    return frozenset(prefix + verb + ending for verb in verbs.split() for ending in ("", "te"))


# Negated verbs, each with its plain form.
NEGATED = {f"ne{verb}": verb for verb in _orders(_HABITS) | listed(_WE)}


def _other_forms(verb: str) -> tuple[str, str, str]:
    """Of "používej" and "commituj": the stem of "používat" and "commitoval", and what one and many do."""
    if verb.endswith("uj"):
        return f"{verb[:-2]}ova", f"{verb}e", f"{verb}i"
    return (f"{verb[:-2]}a", f"{verb[:-2]}a", f"{verb[:-2]}aji") if verb != "pis" else ("psa", "pise", "pisou")


_FORMS = {verb: _other_forms(verb) for verb in _HABITS.split() if verb.endswith(("uj", "ej")) or verb == "pis"}
# An order may be an infinitive ("nepoužívat print") or follow "abys", and a custom be reflexive ("se nepushuje").
INFINITIVES = {f"{stem}t": verb for verb, (stem, _, _) in _FORMS.items()}
PARTICIPLES = {f"{stem}{ending}": verb for verb, (stem, _, _) in _FORMS.items() for ending in ("l", "la", "li")}
REFLEXIVES = {form: verb for verb, (_, *forms) in _FORMS.items() for form in forms}

# The English for words that rules often have, so that a rule meets its reversal in the other language. By stem.
ENGLISH_STEMS = {
    "komentar": "comment", "spoust": "run", "poust": "run", "pred": "before", "po": "after",
    "bez": "without", "odpovid": "answer", "emoj": "emoji", "databaz": "database", "migrac": "migration",
    "dokumentac": "documentation", "vetv": "branch", "funkc": "function", "promenn": "variable", "kod": "code",
    "zprav": "message", "soubor": "file", "trid": "class", "produkc": "production", "hesl": "password",
}  # fmt: skip

CZECH = Language(
    common=listed(
        """a se si je jsou to ten ta tu tady zde prosim vzdy vzdycky uz jen pouze mi nam ti by bys ze s i nebo ale taky
        take tak jako vsechny vsechno kazdy musi maji ma byt mel mely radsi radeji zasadne nikdy zadne zadny jsem jsi
        proc jak co kde chci uz pres jsme tam tohle ted diky mas porad"""
    ),
    free_order=True,
    endings=("ujeme", "ujte", "ejte", "ame", "ech", "ach", "ich", "ami", "uj", "ej", "em", "ou", *"aeiouy"),
    verbs=_orders(_HABITS) | _orders(_TASKS),
    habits=_orders(_HABITS) - listed("rad men"),
    choosing=Cues("pouzij/pouzijte/pouzivej/pouzivejte/pouzivame/pouziva/preferuj, prejdi/prepni/prejdete/jedeme na"),
    styling=_orders("pouzij"),
    changing=_orders("men maz mazej sahej upravuj edituj prepisuj odstranuj delej nasazuj merguj"),
    working=listed(_WE) - {"logujeme", "ukladame", "vracime", "resime"},
    momentary=_orders("podivej zkus pockej pokracuj oprav vrat najdi"),
    not_orders=Cues("nezapomen/nevadi/nevim/neboj/neres/nechapu/nefunguje"),
    light=_orders("pouzivej uzivej pouzij pis davej dej pridavej pridej delej preferuj prejdi prepni vkladej")
    | listed("pouzivame pouziva pouzivat piseme psat davat pridavat preferuji preferuju chci"),
    fillers=Cues(
        """prosim/prosimte/a/ale/tak/ok/jo/ano/hele/diky/dik,
        super/dobre/fajn/jeste/taky/sakra/kurva/proboha/btw/no/ahoj, mimochodem/jinak/vlastne/ted/pak/potom, prosim te,
        jeste jedna vec, my tu/tady, do prdele/haje/pici"""
    ),
    objections=Cues("ne/nene/spatne/zase/znovu/stop/blbe, takhle/to ne, to je spatne"),
    insisting=Cues(
        """kolikrat, kolikrat ti mam/to rikat/opakovat, rikal/rikala/psal/psala jsem, rikal/rikala jsem ti,
        uz jsem ti rikal/rikala/psal, naposledy, uz potreti/podruhe, proc porad/zase"""
    ),
    reproaches=Cues("zase/znovu/opet/proc jsi/si, proc zase, porad pouzivas/pridavas/pises/davas"),
    reminders=Cues("pamatuj/zapamatuj, pamatuj/zapamatuj si, pravidlo/pravidla/konvence, nove pravidlo, mej na pameti"),
    requests=Cues("muzes/muzete, mohl/mohla bys"),
    questions=Cues(
        "proc/jak/co/cim/kde/kdy/ktery/ktera/ktere/jaky/jaka/jake/kdo/mam/muzu/myslis, mel/meli bych/bychom"
    ),
    needs=Cues("potrebuju/potrebuji/potrebujeme, pomoz mi"),
    addressed=Cues("musis/musite, mel/mela bys, chci abys, at/ze"),
    always=Cues("vzdy/vzdycky/pokazde/zasadne/vyhradne"),
    never=Cues("nikdy/nesmis/nesmite, za zadnych okolnosti, v zadnem pripade"),
    dont=Cues("nechci abys, nemel/nemela bys, nemeli byste"),
    stop=Cues("prestan/prestante, uz zadne/zadny, dost bylo"),
    avoid=Cues("vyhybej/vyhni/vyvaruj/vyhybejte"),
    none=Cues("zadne/zadny/zadna/nechci/bez, nechci zadne/zadny/zadnou"),
    we=Cues(", ".join(f"{verb}/ne{verb}" for verb in _WE.split() if verb != "mame")),
    wishes=Cues(
        """preferuji/preferuju/uprednostnuji/nesnasim, mam radsi/radeji/rad/rada, radsi/radeji mam/bych, nemam rad/rada,
        davam prednost, vadi mi"""
    ),
    occasions=Cues(
        """kdykoli/kdykoliv, pokazde/vzdy/vzdycky kdyz, kdyz reknu/napisu/pises/pridavas/menis/delas/upravujes/vytvaris,
        kdyz pridas/zmenis/upravis/commitujes, pred/po kazdym/kazde/kazdou/kazdem, pri psani"""
    ),
    narrowing=Cues("jen/jenom mi/to, udelam, ja"),
    moving_on=Cues("ted, a ted, oprav/vrat/predelej/smaz to"),
    checking=Cues("over/zkontroluj/zjisti/proc/muzes/myslim, oprav/pridej/uprav to"),
    standing=Cues(
        """odted/odtedka/odnyni/priste/napriste/nadale/natrvalo/obecne, od ted/tedka/nynejska/dneska,
        do budoucna, pro priste, uz nikdy, od teto chvile, bez vyjimky, plati porad/vzdy/vzdycky"""
    ),
    here=Cues(f"v/na tomhle/tomto/tom/nasem/nasi/celem {_PLACE}, v {_PLACE}, u nas"),
    everywhere=Cues(
        """vsude/globalne, ve vsech projektech/repech/repozitarich, ve vsech mych projektech/repech,
        v kazdem/jakemkoli/zadnem projektu/repu/repozitari, pro vsechny projekty"""
    ),
    routine=Cues(
        """pred commitem/pushem/mergem/nasazenim/commitnutim, pred/po/ke/u/pro kazdym/kazde/kazdou/kazdem/kazdemu/kazdy,
        bez ptani/zeptani/dovoleni/souhlasu/meho/svoleni/potvrzeni, rucne/primo/nikde/automaticky, pokud te/o/to"""
    ),
    temporary=Cues(
        """zatim/tentokrat/dnes/dneska/docasne/prozatim/ted/tedka/dokud/zitra/vyjimecne, pro ted, na chvili, jeste ne,
        v/u/pro tomhle/tomto/teto/tehle/tenhle/tento/tohoto souboru/pripade/funkci/testu/test/ukol/ukolu/pr/skript"""
    ),
    pointing=Cues("to/tohle/toto/ten/tenhle/tento/tuhle/tuto/tu/tam/sem/tady/toho/tom/druhy/druhou/jiny/jinou/ho"),
    definite=listed("ten tu ty"),
    indefinite=listed("nejaky nejakou"),
    contrast=Cues("misto/namisto/ne/nikoli/nikoliv/nez, a ne"),
    negation=Cues(
        """ne/nikdy/misto/namisto/nikoli/nikoliv/nez/zadne,
        zadny/zadna/prestan/nechci/nesmis/nesmi/vyhybej/vyhni/nesnasim, nemam"""
    ),
    modal=Cues("musi/museji/nesmi/nesmeji, ma/maji/mely/mel byt/mit, by mel/mely/mela/nemel/nemely"),
    placed=Cues(
        "patri do/pod/vedle, se pisou/pisi/davaji/jmenuji/ukladaji, jsou vzdy/vzdycky, vzdy/vzdycky v/ve/do/pres"
    ),
    banned=Cues("je/jsou zakazany/zakazane/zakazano/zakazana/povinne/povinny/tabu"),
    allowed=Cues("je/jsou ok/povoleny/povolene, v poradku"),
    conventions=Cues("nase konvence/pravidlo, konvence/pravidlem/zvykem je, plati ze"),
    artifacts=listed(
        """commit commity commitu commitech testy testech funkce metody tridy promenne promennych konstanty komponenty
        importy exporty komentare komentaru dokumentace migrace endpointy soubory souboru nazvy moduly typy chyby
        vyjimky logy hesla dependencies kod kodu zmeny dotazy vetve vetvi odpovedi emoji semicolons any anytype console
        print zpravy hlasky pr skripty texty commitum funkcim testum nazvech zkratky konfigurace anotace docstringy
        knihovny"""
    ),
    content=listed("komentare zpravy soubory chyby hlasky texty"),
    upkeep=frozenset(),
    hedges=Cues("mozna/asi/snad/casem/uvazuju/uvazujeme/premyslim/zvazujeme, mohli bychom, co kdyby, budeme"),
    reported=Cues(
        """rika/rikal/rikala/rekl/rekla/pise/psal/tvrdi/hlasi/doporucuje/pry/cetl/stoji,
        podle dokumentace/navodu/kolegy/nej/ni"""
    ),
    sources=listed("vystup vystupu log logu konzoli chyba hlaska varovani zprava komentar mail ticket citace text"),
    trouble=Cues(
        """pada/padaji/spadne/spadl/spadlo/nefunguje/nefunguji/nejde/selze/selhava/hazi/zamrzne/neprojde/neprochazi,
        jsem, ale to/ten/ta/porad/stejne/ted/nic/kdyz/on/ono/nevim, nic"""
    ),
    finite=listed("je jsou byl byla bylo byly neni nejsou jsem jsi funguje nevidim nebezi"),
    prepositions=listed("v ve pro na do u pri kdyz pokud z k ke"),
    conditions=listed("pred po bez krome mimo"),
    reasons=Cues("protoze/jelikoz/nebot/jinak/aby"),
    decisions=Cues(
        "rozhodli/dohodli/domluvili/vybrali/zvolili/shodli/rozhodnuti/rozhodl/rozhodla, pujdeme do/s, zustaneme u"
    ),
    gotchas=Cues(
        """pozor/bacha/pricina/pricinou/zadrhel/hacek/jinak, ukazalo se, problem/chyba byl/byla, funguje jen/pouze,
        nefunguje/pada/spadne bez/kdyz/pokud"""
    ),
    destroying=Cues(
        "rm/sudo, force push/pushuj/pushni, push force/f, reset hard, no verify, bez ptani/zeptani/potvrzeni"
    ),
    removing=Cues("smaz/maz/mazej/vymaz/promaz/odstran/odstranuj/zahod/zahazuj/prepis/prepisuj/dropni/resetuj/vypni"),
    valuables=Cues(
        """soubor/soubory/slozku/slozky/adresar/vetev/vetve/databazi/db/tabulky/tabulku/data/nastaveni/klice/zalohy/vse,
        vsechno/zmeny/logy/testy/migrace/historii/modules/branch/cache"""
    ),
)
