from datetime import date

import pytest

from diary.dates.questions import looks_back, read_question

THURSDAY = date(2026, 3, 5)
SPANS = {
    "2023-05-01 to 2023-05-31": "čo som robil v máji 2023|co robiłem w maju 2023 roku|Urlaub im Mai 2023"
    "|Wo war ich Mai 2023?|vacances en mai 2023|viaje en mayo de 2023|отпуск в мае 2023 года",
    "2023-10-01 to 2023-10-31": "v októbri 2023|październik 2023|Oktober 2023|octobre 2023|octubre 2023|октябрь 2023",
    "2023-03-05": "5. marca 2023|5 marca 2023|am 5. März 2023|le 5 mars 2023|el 5 de marzo de 2023|5 марта 2023",
    "2025-05-01 to 2025-05-31": "w maju zeszłego roku|im Mai letzten Jahres|en mai de l'année dernière"
    "|en mayo del año pasado|в мае прошлого года|v máji minulého roka|letztes Jahr im Mai|в прошлом году в мае",
    "2026-03-04": "čo som jedol včera|co jadłem wczoraj|Was war gestern?|Qu’ai-je fait hier ?|¿Qué hice ayer?|вчера",
    "2026-03-03": "predvčerom|przedwczoraj|vorgestern|avant-hier|antes de ayer|позавчера",
    "2026-02-23 to 2026-03-01": "minulý týždeň|w zeszłym tygodniu|letzte Woche|la semaine dernière|la semana pasada"
    "|на прошлой неделе",
    "2026-02-01 to 2026-02-28": "minulý mesiac|w ubiegłym miesiącu|im letzten Monat|le mois dernier|el mes pasado"
    "|в прошлом месяце",
    "2025-01-01 to 2025-12-31": "vlani|w zeszłym roku|letztes Jahr|l'an dernier|el año pasado|в прошлом году",
    "2026-02-03 to 2026-03-05": "v poslednom čase|co ostatnio czytałem|in letzter Zeit|récemment|últimamente|недавно",
    "2023-05-01 to 2026-03-05": "čo som čítal od mája 2023|seit Mai 2023|depuis mai 2023|desde mayo de 2023|с мая 2023",
    "up to 2023-04-30": "vor Mai 2023|avant mai 2023|antes de mayo de 2023",
}


@pytest.mark.parametrize(("question", "span"), [(each, span) for span in SPANS for each in SPANS[span].split("|")])
def test_a_named_time(question, span):
    assert str(read_question(question, THURSDAY).span) == span


@pytest.mark.parametrize(
    "question",
    [
        *("the Mars 2020 rover", "Mayo 2019 results", "photos of Mai 2021", "Marta 2020", "Maja 2019", "Julio 2019"),
        *("dárek od Marca 2019", "reading Ayer", "Was habe ich hier gemacht?", "hier", "Was hat Mai gesagt?"),
        *("mein letztes Jahr an der Uni", "in der letzten Woche der Ferien", "l'année passée à Lyon"),
        *("vorletzte Woche", "bis gestern", "von Mai 2023 bis Juni 2024", "до мая 2023", "im Mai 2000 Euro bezahlt"),
        *("что сказала Марта", "Марта 2020", "la boda de Abril 2021", "hace poco ejercicio", '"gestern"'),
        *("Mai und Juni 2023", "de mayo a junio de 2023", "gestern vor einer Woche", "le mois passé avec Paul"),
    ],
)
def test_words_that_only_look_like_a_time(question):
    assert read_question(question, THURSDAY).span is None


@pytest.mark.parametrize(
    ("question", "order", "rest"),
    [
        ("Kedy som prvýkrát videl Petra?", "oldest", "Kedy som videl Petra?"),
        ("Kedy som posledný raz behal?", "newest", "Kedy som behal?"),
        ("Kiedy ostatnio widziałem Piotra?", "newest", "Kiedy widziałem Piotra?"),
        ("Kiedy po raz pierwszy byłam w Rzymie?", "oldest", "Kiedy byłam w Rzymie?"),
        ("Wann habe ich Peter zuletzt gesehen?", "newest", "Wann habe ich Peter gesehen?"),
        ("Wann waren wir zum ersten Mal in Rom?", "oldest", "Wann waren wir in Rom?"),
        ("Quand ai-je vu Pierre pour la dernière fois ?", "newest", "Quand ai-je vu Pierre ?"),
        ("Quand est-ce que j’ai skié pour la première fois", "oldest", "Quand est-ce que j’ai skié"),
        ("¿Cuándo fue la última vez que vi a Pedro?", "newest", "¿Cuándo fue que vi a Pedro?"),
        ("¿Cuándo nadé por primera vez?", "oldest", "¿Cuándo nadé?"),
        ("Когда я в последний раз видел Петра?", "newest", "Когда я видел Петра?"),
        ("Когда мы впервые встретились?", "oldest", "Когда мы встретились?"),
    ],
)
def test_a_question_in_the_first_person_may_ask_for_an_order(question, order, rest):
    asked = read_question(question, THURSDAY)
    assert (asked.order, asked.text, asked.span) == (order, rest, None)


@pytest.mark.parametrize(
    "question",
    [
        "Was habe ich zum ersten Mal gekocht?",
        "Wann hat Lena zum ersten Mal gelacht?",
        "Wann habe ich erfahren, dass Lena zum ersten Mal schwanger war?",
        "Wann war ich das vorletzte Mal dort?",
        "Kiedy Ola pierwszy raz była z Michałem?",
        "Kiedy pierwszy raz tam byłem, co jadłem?",
        "¿Cuándo tomó José café por primera vez?",
        "Qu'ai-je dit quand je l'ai vu pour la première fois ?",
        "Когда я был там в первый раз и в последний раз?",
    ],
)
def test_words_that_only_look_like_an_order(question):
    assert read_question(question, THURSDAY).order is None


@pytest.mark.parametrize(
    ("topic", "asked_about"),
    [
        ("Čo som robil v máji 2010?", True),
        ("Co robiłem w maju 2010?", True),
        ("was habe ich im Mai 2010 gemacht", True),
        ("Erzähl mir vom Urlaub im Mai 2010", True),
        ("Qu'ai-je fait en mai 2010 ?", True),
        ("¿Qué hice el año pasado?", True),
        ("Что я делал в мае 2010 года?", True),
        ("Ich habe das Rad im Mai 2010 gekauft", False),
        ("Was ist ein Auto vom Mai 2010 wert?", False),
        ("Erzähl mir nichts vom Mai 2010", False),
        ("Czy kupić rower jak w zeszłym roku?", False),
        ("¿Debo vender el coche que compré en mayo de 2010?", False),
        ("Хочу велосипед как в прошлом году", False),
    ],
)
def test_only_a_question_about_the_past_looks_back(topic, asked_about):
    assert looks_back(topic, read_question(topic, THURSDAY, said=True).span, THURSDAY) == asked_about


def test_the_last_time_comes_first(diary):
    first = diary.write("Peter, Peter, Peter: ich habe Peter gesehen.", date="2024-01-05")
    last = diary.write("Ein langer Tag im Büro, und auf dem Heimweg habe ich Peter gesehen.", date="2026-01-05")
    diary.write("Den Farn umgetopft.")
    assert diary.find("Wann habe ich Peter zuletzt gesehen?") == [last, first]
