import pytest

from diary.access.caller import CODING, OWNER
from diary.journal.listing import Selection
from diary.overview import count
from diary.search import paradigms
from diary.search.forms import Target
from diary.store import database

# For each language: its entries, and the forms that each query counts there.
DIARIES = {
    "de": (
        """Ich war beim Zahnarzt, zwei Zähne wurden gezogen.|Wir haben mit den Kindern alte Häuser angeschaut.
        |Wir waren bei den Ärzten und es war nicht schlimm.|Ich ging mit Paula und aß dann Peters Äpfel.""",
        "Zahn=Zähne zahn=zähne Haus=Häuser Arzt=Ärzten Ärzte=Ärzten Apfel=Äpfel gehen=ging essen=aß Peter=Peters Paul="
        " Ware= ware=",
    ),
    "pl": (
        """Byłam z psem u weterynarza w Krakowie.|Kupiłam dwie książki i jechałam tramwajem do pracy.
        |Spotkanie z Łukaszem, boli mnie ręka.|To jest dobra marka, ale szłam już z Brajankiem.|Spacer z Pawłem.""",
        """tramwaj=tramwajem pies=psem Kraków=Krakowie Krakow=Krakowie Łukasz=Łukaszem Lukasz=Łukaszem Paweł=Pawłem
        iść=szłam ręce=ręka Marek= Łucja=""",
    ),
    "sk": (
        """Boli sme s deťmi v Košiciach u starej mamy.|Kúpil som nové topánky a išiel som vlakom.
        |Dnes som bol s Petrom v Bratislave, bolo veľmi pekne.|Martina prišla, keď sme už boli preč.""",
        "vlak=vlakom Peter=Petrom Košice=Košiciach dieťa=deťmi ísť=išiel Bratislava=Bratislave Martin=",
    ),
    "fr": (
        "Nous sommes allés chez l'oncle, j'ai mal aux yeux.|Demain je vais voir des chevaux avec Mario.",
        "aller=allés,vais œil=yeux cheval=chevaux Marie=",
    ),
    "es": (
        "Fuimos a la playa con los niños y comimos peces.|No se oye nada, y por eso duermo con las luces de Mario.",
        "pez=peces luz=luces dormir=duermo saber= María=",
    ),
    "ru": (
        """Купила собаке новый ошейник, встретила друзей.|Гуляла с Оксаной и с детьми, а другой был рядом.
        |Мы были в Москве с Павлом, со Львом и с Иваном.""",
        "друг=друзей ребёнок=детьми Оксана=Оксаной Москва=Москве Иван=Иваном Павел=Павлом Лев=Львом ряд=",
    ),
    "cs": (
        """Procházka kolem bloku.|Jela jsem na kole a byla jsem ve Vídni s lidmi z práce.
        |Byla jsem u Petry, která je už doma.|Šla jsem se psem.""",
        "kolo=kole kolem=kole,kolem Vídeň=Vídni člověk=lidmi jít=šla pes=psem Petr= Petra=Petry",
    ),
}


def counted(diary, query, caller=OWNER):
    return count.of(diary.home, caller, query, Selection())


def check(diary, expected):
    wanted = dict(pair.split("=") for pair in expected.split())
    assert {query: ",".join(sorted(counted(diary, query).found.forms)) for query in wanted} == wanted


def check_with_and_without_the_index(diary, expected):
    check(diary, expected)
    with diary.home.db.write() as conn:
        database.put(conn, "index_outdated", "yes")
    check(diary, expected)


@pytest.mark.parametrize("language", DIARIES)
def test_a_diary_in_one_language_counts_its_forms_and_no_other_words(diary, language):
    texts, expected = DIARIES[language]
    for text in texts.split("|"):
        diary.write(text.strip())
    check_with_and_without_the_index(diary, expected)


def test_a_mixed_diary_counts_each_language_by_its_own_forms(diary):
    for texts, _ in DIARIES.values():
        for text in texts.split("|"):
            diary.write(text.strip())
    diary.write("The runner ran, and it was as if the war had a name.")
    check(diary, "aller=allés,vais pez=peces друг=друзей Zahn=Zähne tramwaj=tramwajem vlak=vlakom run=ran avoir=ai")
    assert "ist" not in counted(diary, "war").found.forms


@pytest.mark.parametrize(
    ("text", "expected"),
    [("procházka kolem bloku", "kolo="), ("Kúpil som nové topánky a išiel som vlakom.", "vlak=vlakom")],
)
def test_a_diary_too_short_to_tell_its_language(diary, text, expected):
    diary.write(text)
    check(diary, expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Čekala jsem dvě hodiny v penzionu.", "hodina=hodiny penzion=penzionu"),
        ("Let do Dublinu měl zpoždění.", "rok= let=let"),
        ("Už je to pět let. Lidé se mění. Šel jsem dál.", "rok=let člověk=lidé jít=šel"),
        ("Náš let měl zpoždění, a pak nám zrušili i let do Brna.", "rok= let=let"),
        ("Bylo mi 20. Let jsem prospala.", "rok="),
        ("Je to dům z 80. let.", "rok=let"),
        ("Náš let jsem platila před řadou dlouhých let.", "rok=let"),
        ("Neviděla jsem ho pár let.", "rok=let"),
        ("Chodím tam od dvaceti let.", "rok=let"),
        ("Málem jsem to nestihl, jako vždy.", "malý= jaký="),
    ],
)
def test_a_czech_form_that_is_also_a_word_of_its_own(diary, text, expected):
    diary.write("Byla jsem u Petry, která je už doma.")
    diary.write(text)
    check(diary, expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Pavla jsem potkal v práci.", "Pavel=Pavla Pavla="),
        ("Pavla Nováka jsme potkali v práci.", "Pavel=Pavla Pavla="),
        ("Pavla přišla, když jsem spal.", "Pavel= Pavla=Pavla"),
        ("Pavla, jsem si jistý, už nepřijde.", "Pavel= Pavla=Pavla"),
        ("Pavla jsem potkal v práci. Pavla tam nebyla.", "Pavel=Pavla Pavla=Pavla"),
        ("Petra som stretol, keď sme už boli preč.", "Peter=Petra Petra="),
        ("Александра я встретил, когда мы уже были дома.", "Александр=Александра Александра="),
        ("Anna som bor här är inte hemma och jag är trött.", "Anna=Anna"),
    ],
)
def test_a_name_that_opens_a_sentence_with_another_subject_is_a_mans(diary, text, expected):
    diary.write(text)
    check_with_and_without_the_index(diary, expected)


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("cs", "Pila jsem čaj a pak už nepila nic.", "pít=nepila,pila"),
        ("cs", "Celé léto jsem se bála, a holky se bály taky.", "bát=bála,bály"),
        ("de", "Wir haben bei den Eltern gegessen.", "essen=aß,gegessen"),
    ],
)
def test_a_verb_has_the_forms_that_its_dictionary_lacks(diary, language, text, expected):
    for each in [*DIARIES[language][0].split("|"), text]:
        diary.write(each.strip())
    check_with_and_without_the_index(diary, expected)


@pytest.mark.parametrize(
    ("language", "text", "expected"),
    [
        ("cs", "Ušla jsem deset kilometrů a hned usnula.", "usnout=usnula"),
        ("cs", "Chci už být doma.", "byt="),
        ("cs", "Prodali jsme byt, protože byl malý.", "byt=byt být=byl,byla,je,jsem,jsme"),
        ("cs", "Venku prší a já jsem v obou případech ztratila pás.", "prs= pas= pás=pás"),
        ("cs", "Letos jsem to po letech zkusila, ale už je to pět let.", "léto= rok=let,letech"),
        ("cs", "Čekala jsem hodinu, než přišla mámina sestra.", "hodiny=hodinu máma=mámina"),
        ("cs", "Byli jsme u more a pak jsem sla spat.", "moře=more spát=spat"),
        ("cs", "I tried to get more of the sleep that I need.", "moře= tři= try=tried"),
        ("cs", "Bylo mi pět, když jsem to tak chtěla.", "pet=pět take="),
        ("de", "Ich habe den Flug gebucht und zwei Bücher gekauft.", "Buch=bücher buch=bücher buchen=gebucht"),
        ("de", "Es fing schon an, und der Hund läuft nicht mehr.", "Finger= schön= Lauf= laufen=läuft"),
        ("pl", "To już trzy lata, ale nie jest źle.", "late="),
        ("ru", "Он женился, и я носил его кольцо.", "жена= нос= носить=носил"),
        ("es", "El sábado salió con los amigos por dos años.", "saber= sala= ano= año=años salir=salió"),
        ("es", "Hoy trabajo en la casa de los abuelos.", "trabajar=trabajo"),
    ],
)
def test_a_word_that_only_looks_like_a_form_does_not_count(diary, language, text, expected):
    for each in [*DIARIES[language][0].split("|"), text]:
        diary.write(each.strip())
    check_with_and_without_the_index(diary, expected)


def test_a_word_without_its_accents_counts_only_in_text_that_has_none(diary):
    diary.write("Ztratila jsem pas, když jsem byla v Brně.")
    diary.write("Koupila jsem si pas na behani, protoze je venku zima.")
    assert [counted(diary, query).found.entries for query in ("pás", "pas")] == [1, 2]


def test_one_word_is_judged_by_its_clues_without_telling_languages_again(diary, monkeypatch):
    diary.write("Už je to pět let, co jsem tam byla.")
    diary.write("Náš let měl zpoždění, takže jsem tam byla pozdě.")
    monkeypatch.delattr(Target, "found_in")
    assert counted(diary, "rok").found.entries == 1


def test_hidden_entries_give_neither_forms_nor_a_language(diary):
    diary.write("It was a long day at the office.")
    diary.write("Byłam z psem u weterynarza w Krakowie.", restricted=True)
    assert counted(diary, "pies").found.forms == ["psem"]
    found = counted(diary, "pies", CODING).found
    assert (found.entries, found.forms, found.in_use) == (0, (), ())


def test_the_reply_claims_only_known_forms(diary):
    diary.write("Ich war beim Zahnarzt, zwei Zähne wurden gezogen.")
    assert "entries with the name or noun Zahn." in count.as_text(counted(diary, "Zahn"))
    reply = count.as_text(counted(diary, "laufen"))
    assert "the word laufen in its known forms" in reply
    assert "may be missed" in reply


def test_the_packed_dictionary_agrees_with_the_library():
    from simplemma.strategies.dictionaries import LOW_MEMORY_DICTIONARY_FACTORY

    library = LOW_MEMORY_DICTIONARY_FACTORY.get_dictionary("fr")
    words = list(library)
    for word in [*words[::997], words[-1]]:
        assert paradigms.base(word, "fr") in (library[word], word)
        assert word.lower() in paradigms.forms(library[word], "fr")


PEOPLE = {
    "cs": """Petr pomáhal nosit pračku, když jsme se stěhovali.|Byla jsem s Petrem na pivu.
        |Petrovi jsme přivezli cukroví.
        |Swimming in the quarry with Petr, and the water was freezing.|Petra z účtárny přinesla perníčky.
        |I met Martin at the game night.|Pohádala jsem se s Martinem.|Jana už je doma.|Byla jsem tam s Janou.
        |I had tea with Jana.|I had a call with Jane.|Dala jsem to Honzovi.|Byla jsem u Honzy.|Lenka už je tady.
        |Byla jsem s Lenkou v Praze.|Praha je už plná.|Pavel Novák už je tady.|Byla jsem s Pavlem Novákem.
        |Artem už je tady.|Byla jsem tam s Artemem.|Art is a friend of mine.
        |Už jsme se přestěhovali do Brna.|I was at Zumba with the girls.""",
    "sk": """Peter prišiel, keď sme už boli preč.|Dnes som bol s Petrom, bolo veľmi pekne.
        |Zuzka prišla, keď sme už boli preč.|Dnes som bol so Zuzkou, bolo veľmi pekne.""",
    "pl": """Piotr był już w domu, ale się nie cieszył.|Byłam z Piotrem, ale już nie jest źle.
        |Kasia była już w domu, ale się nie cieszyła.|Byłam z Kasią, ale już nie jest źle.""",
    "ru": """Иван был дома, когда мы пришли.|Мы были с Иваном в кино.|Оксана была дома, когда мы пришли.
        |Мы были с Оксаной в кино.|Маша была дома, когда мы пришли.|Мы были с Машей в кино.""",
}


def with_people(diary, language="cs"):
    for text in PEOPLE[language].split("|"):
        diary.write(text.strip())


@pytest.mark.parametrize(
    ("language", "expected"),
    [
        (
            "cs",
            {
                ("Petr", 4): "Petrem|Petrovi|kolikrát jsem byla s Petrem|Kolikrát jsem viděla Petra?",
                ("Petra", 1): "How often did I see Petra?|Kolikrát jsem viděla Petru?",
                ("Martin", 2): "Martinem|Martinovi",
                ("Jana", 3): "Janou|Janě|Janu|Jany",
                ("Honza", 2): "Honzou|Honzovi|Honzu",
                ("Lenka", 2): "Lenkou|Lence",
                ("Praha", 2): "Praze|Prahou",
                ("Pavel Novák", 2): "Pavlem Novákem|Pavlu Novákovi|Kolikrát jsem viděla Pavla Nováka?",
                ("Brno", 1): "Brně|Kolikrát jsem šla do Brna?",
                ("Zumba", 1): "How often did I do Zumba?|Kolikrát jsem byla na Zumba?",
                ("Artem", 2): "Artemem",
                ("Jane", 1): "How often did I see Jane?",
            },
        ),
        ("sk", {("Peter", 2): "Petrom|Petrovi|som videl Petra", ("Zuzka", 2): "Zuzkou|Zuzke|Zuzku"}),
        ("pl", {("Piotr", 2): "Piotrem|Piotrowi|u Piotra", ("Kasia", 2): "Kasią|Kasi|Kasię"}),
        ("ru", {("Иван", 2): "Иваном|Ивану|Ивана", ("Оксана", 2): "Оксаной|Оксане|Оксану", ("Маша", 2): "Машей|Маши"}),
    ],
)
def test_a_declined_name_counts_as_its_base_form(diary, language, expected):
    with_people(diary, language)
    wanted = {query: key for key, queries in expected.items() for query in (key[0], *queries.split("|"))}
    counts = {query: counted(diary, query) for query in wanted}
    names = {query: [str(name) for name, *_ in each.wanted[0] if name.kind == "name"] for query, each in counts.items()}
    assert {query: (*names[query], each.found.entries) for query, each in counts.items()} == wanted


def test_a_name_that_may_be_anothers_case_says_so(diary):
    with_people(diary)
    assert "Petra may also be a form of Petr." in count.as_text(counted(diary, "Petra"))
    assert not [remark for query in ("Petr", "Petrem", "Jana", "Janou") for remark in counted(diary, query).remarks]


def test_a_mans_accusative_is_not_a_womans_card(diary):
    with_people(diary)
    diary.call("diary_facts", action="set", subject="Petra", fact="relation", value="colleague")
    assert counted(diary, "Kolikrát jsem viděla Petra?").what == "entries with the name Petr"


def test_hidden_entries_give_no_base_form(diary):
    diary.write("Petra z účtárny přinesla perníčky, když jsem tam byla.")
    diary.write("Petr pomáhal nosit pračku, když jsme se stěhovali.", restricted=True)
    assert counted(diary, "Petra").remarks
    assert not counted(diary, "Petra", CODING).remarks


def test_a_count_of_words_in_a_diary_of_several_languages_asks_for_translations(diary):
    def asks(query, *also, caller=OWNER):
        return "translations in `also`" in count.as_text(count.of(diary.home, caller, query, Selection(), also))

    diary.write("I went swimming in the quarry with Petr.")
    diary.write("Byla jsem plavat, když už bylo teplo.", restricted=True)
    assert asks("How often did I go swimming?") and asks('"the quarry"') and asks("swimming with Petr", "")
    assert not (asks("swimming", "plavat") or asks("swimming", caller=CODING))
    assert not any(map(asks, ["How often did I see Petr?", "#sport", ""]))
