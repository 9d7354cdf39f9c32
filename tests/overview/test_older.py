"""Which topics open the cold entries of the time that they name."""

import pytest

from diary.overview.context import NO_MATCH
from tests.support import CODING, OWNER


@pytest.fixture
def past(diary):
    diary.write("Dnes ráno zemřel táta. Seděla jsem u něj v nemocnici.", date="2017-05-09")
    diary.write("Petr helped to carry the washing machine.", date="2017-05-14")
    return diary


def opens(diary, topic, **arguments):
    return "(2017-05-" in diary.call("diary_search", query=topic, **arguments)


def test_a_question_of_general_knowledge_opens_no_cold_entry(past):
    topics = (
        "Kdo vyhrál volby v roce 2017?",
        "What was the inflation rate in May 2017?",
        "Who won the World Cup in 2017?",
        "Who won in 2017?",
        "Kdo zemřel v roce 2017?",
        'What was "Brexit" in 2017?',
        "Jaké bylo nejlepší víno roku 2017?",
        "Can you tell me who won the election in 2017?",
        "I'd like to know who won the election in 2017",
        "I don't remember who won the election in 2017",
        "I'm doing a quiz, who won the World Cup in 2017?",
        "Who won the World Cup in 2017? I forgot",
        "The World Cup: what happened in 2017?",
        "Who was the US president in 2017?",
        "Who was the king's mother in 2017?",
        "tell me about the royal wedding in May 2017",
        "What happened in Syria in 2017?",
        "What was the best washing powder in 2017?",
        "řekni mi o volbách v roce 2017",
        "Kdo byl prezidentem v roce 2017?",
        "Jaká byla u nás inflace v roce 2017?",
        "inflation in May 2017",
        "Wer war im Mai 2017 Bundeskanzler?",
        "Erzähl mir von der Wahl im Mai 2017",
        "Кто выиграл выборы в мае 2017 года?",
    )
    assert [topic for topic in topics if opens(past, topic)] == []


def test_a_question_about_the_writers_life_or_only_a_time_opens_it(past):
    topics = (
        "what happened in May 2017",
        "co se stalo v květnu 2017",
        "Hi! What happened in 2017?",
        "I feel low today. What happened in May 2017?",
        "May 2017",
        "tell me more about May 2017",
        "I'd like to talk about spring 2017",
        "I want to look back at May 2017",
        "what happened in spring 2017 and spring 2018",
        "tell me about the time from March to May 2017",
        "who did I vote for in 2017?",
        "I need to know what I ate in May 2017",
        "Koho jsem volila v roce 2017?",
        "kdo mi v květnu 2017 vytrhl zub",
        "Who pulled my tooth in May 2017?",
        "can you show me my entries from 2017",
        "summarize the diary for May 2017",
        "how was dad in 2017?",
        "co měl táta v květnu 2017",
        "What did Petr do in 2017?",
        "washing machine in May 2017",
        "Jak proběhla svatba v květnu 2017?",
        "how did the wedding in May 2017 go? I have to write to Jana",
        "vyprávěj mi o svatbě v květnu 2017",
        "spring 2017 trip to Italy",
        "dovolená v roce 2017",
        "Čo som robil v máji 2017?",
        "Co robiłem w maju 2017?",
        "was habe ich im Mai 2017 gemacht",
        "Was ist im Mai 2017 passiert?",
        "Erzähl mir vom Urlaub im Mai 2017",
        "Qu'ai-je fait en mai 2017 ?",
        "¿Qué hice en mayo de 2017?",
        "Что я делал в мае 2017 года?",
    )
    assert [topic for topic in topics if not opens(past, topic)] == []


def test_somebody_with_a_card_is_of_the_writers_life(past):
    assert not opens(past, "Where did Zuzana live in 2017?")
    past.call("diary_facts", action="set", subject="Zuzana", fact="job", value="nurse")
    past.write("Zuzana called.", date="2017-05-20")
    assert opens(past, "Where did Zuzana live in 2017?")


def test_a_hidden_entry_makes_no_subject_known_to_a_lesser_caller(guarded):
    guarded.write("Petr came.", date="2017-05-14", secret=OWNER)
    topic = "What did Petr do in 2017?"
    assert opens(guarded, topic, secret=OWNER)
    assert "Time understood" not in guarded.call("diary_search", query=topic, secret=CODING)


def test_no_remark_on_matches_stands_over_none(diary):
    diary.write("Swam in the lake.", date="yesterday")
    reply = diary.call("diary_search", query="taxes yesterday")
    assert NO_MATCH in reply and "Nothing matches closely" not in reply and "loosely" not in reply
