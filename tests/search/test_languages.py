"""Search across languages with the default model, and each language's word forms without any."""

import json
from pathlib import Path

import pytest

from tests.search.diaries import CZECH, ENGLISH, IN_CZECH, firsts, written
from tests.support import CODING, ORCHARD, OWNER, ids, recall_json

TRAM = "Dzisiaj tramwaj znowu się spóźnił i musiałam iść pieszo do pracy."


def test_czech_is_found_in_any_case_and_without_accents(with_default_model, diary):
    assert firsts(diary, written(diary, CZECH | ENGLISH), IN_CZECH) == IN_CZECH


def test_a_question_finds_an_entry_in_another_language(with_default_model, diary):
    wanted = {
        "Kdy jsem podepsala hypotéku?": "loan",
        "Kdy jsem měla horečku a kašel?": "flu",
        "Proč jsem se pohádala se sestrou?": "quarrel",
        "When did the boss offer me a promotion?": "práce",
        "When did a pipe burst?": "chata",
        "Wann habe ich Tomaten gepflanzt?": "garden",
        "Когда я летала в Лиссабон?": "trip",
    }
    assert firsts(diary, written(diary, CZECH | ENGLISH), wanted) == wanted


def test_another_language_does_not_crowd_out_the_questions_own(with_default_model, diary):
    # A Czech entry mentions a book about bees.
    assert firsts(diary, written(diary, CZECH | ENGLISH), ["beekeeping"]) == {"beekeeping": "bees"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "question", "answer"),
    [
        pytest.param("czech-4", "When did our daughter announce she was leaving?", "Terezka nám", id="crowded out"),
        pytest.param("czech-2", "vaccination", "Pfizer jab", id="one word comes less near"),
    ],
)
def test_the_answer_leads_in_a_whole_mixed_diary(with_default_model, diary, name, question, answer):
    entries = json.loads((Path(__file__).parents[2] / f"benchmarks/diaries/{name}.json").read_bytes())["entries"]
    texts = {diary.write(entry["text"]): entry["text"] for entry in entries}
    assert any(texts[id].startswith(answer) for id in diary.find(question)[:3])


def test_what_no_entry_has_is_said_in_any_language(with_default_model, diary):
    written(diary, {"tram": TRAM} | {key: text for key, text in CZECH.items() if key != "zubař"})
    for question in ("Zahnarzt", "kvantová fyzika", "шахматный турнир", "rules of cricket", "xqzvk wpfjd"):
        assert diary.query(question).startswith("Nothing relevant"), question
        assert ids(diary.call("diary_search", query=question)) == [], question


@pytest.mark.parametrize(
    ("text", "questions"),
    [
        ("Ráno jsem měla dlouhý běh v Praze.", ["běhat", "Praha", "dlouhého"]),
        ("Ráno jsem běhala kolem řeky.", ["běh", "řeka"]),
        ("Včera som kúpila nové topánky a bola som u lekárky.", ["topánka", "lekárka"]),
        ("Wczoraj byłam u dentysty w Krakowie.", ["dentysta", "Kraków"]),
        ("Wir haben nach dem Zahnarzttermin zwei Bücher gekauft.", ["Buch", "kaufen", "Zahnarzt"]),
        ("Nous avons mangé avec les chevaux.", ["cheval", "manger"]),
        ("Ayer cantamos unas canciones con los niños.", ["canción", "cantar"]),
        ("Вчера мы гуляли с собакой в Москве.", ["собака", "Москва", "гулять"]),
        ("Stopping topiramate, since it makes my fingers tingle.", ["topiramát", "finger"]),
    ],
)
def test_keywords_know_inflection(diary, text, questions):
    diary.write(ENGLISH["book"])
    id = diary.write(text)
    assert {question: diary.find(question) for question in questions} == {question: [id] for question in questions}


@pytest.mark.parametrize(
    ("question", "answer", "only_function_words"),
    [
        ("Jaký mám plat v Mews?", "Plat Mews: 165 tisíc.", "Jaký to mám v tom životě zmatek."),
        ("Kolik dáváme za byt?", "Nový byt.", "Kolik toho za den stihnu?"),
        ("Aký mám plat v práci?", "Plat: 2000.", "Aký to mám v tom zmätok."),
        ("Jaką mam pensję w pracy?", "Pensja: 9000.", "Jaką mam w tym rolę?"),
        ("Wann war ich bei der Post?", "Post: Paket.", "Wann war ich bei der Sache?"),
        ("Quel est mon salaire chez eux?", "Salaire: 3000.", "Quel est mon rôle chez eux?"),
        ("¿Cuál es mi sueldo?", "Sueldo: 2500.", "¿Cuál es mi papel?"),
        ("Какая у меня зарплата?", "Зарплата: 90000.", "Какая у меня роль?"),
    ],
)
def test_function_words_find_nothing(diary, question, answer, only_function_words):
    diary.write(only_function_words)
    id = diary.write(answer)
    assert diary.find(question) == [id]


def test_an_inflected_name_finds_it_in_english_entries(diary):
    martin, jana = diary.write("Martin and I were at the cinema."), diary.write("It was a long walk with Jana.")
    assert (diary.find("Kde jsem byla s Martinem?"), diary.find("Kde jsem byla s Janou?")) == ([martin], [jana])


def test_an_english_word_is_not_taken_for_another_languages_function_word(diary):
    car, hat = diary.write("Washed the car."), diary.write("Lost my hat.")
    assert (diary.find("car tire"), diary.find("red hat")) == ([car], [hat])


def test_other_wordings_are_ranked_together(diary):
    czech, english = diary.write(CZECH["zubař"], date="2026-01-20"), diary.write(ENGLISH["dentist"], date="2026-01-21")
    written(diary, {key: CZECH[key] for key in ("kino", "chata", "houby")})
    assert diary.find("dentist") == [english]
    assert sorted(diary.find("dentist", also="Zahnarzt\n\nzubař")) == [czech, english]
    assert sorted(diary.find("dentist", also=["Zahnarzt", "zubař"])) == [czech, english]
    assert {each["id"] for each in recall_json("search", "dentist", "--also", "zubař")["results"]} == {czech, english}
    assert "the limit is 8" in diary.refusal("diary_search", action="query", query="a", also="\n".join("bcdefghij"))


def test_context_takes_other_wordings(diary):
    id = diary.write(CZECH["zubař"], date="2026-01-20")
    assert ids(diary.call("diary_search", query="dentist", also="zubař")) == [id]


def test_context_names_only_the_languages_that_the_caller_may_read(guarded):
    for key in ("oběd", "babička"):
        guarded.write(CZECH[key], secret=OWNER)
    guarded.write(ENGLISH["database"], secret=CODING)
    guarded.write(TRAM, secret=ORCHARD)
    for secret, languages in ((OWNER, "Czech, English"), (CODING, "English"), (ORCHARD, "Polish")):
        assert f"Languages: {languages}" in guarded.call("diary_search", secret=secret).splitlines()
