from datetime import date

import pytest

from diary.dates.questions import looks_back, read_question

THURSDAY = date(2026, 3, 5)


@pytest.mark.parametrize(
    ("question", "span"),
    [
        ("what did I eat yesterday", "2026-03-04"),
        ("the day before yesterday", "2026-03-03"),
        ("who called last Tuesday?", "2026-03-03"),
        ("last Thursday", "2026-02-26"),
        ("next Monday", "2026-03-09"),
        ("on Friday", "2026-02-27"),
        ("last week", "2026-02-23 to 2026-03-01"),
        ("last weekend", "2026-02-28 to 2026-03-01"),
        ("last month", "2026-02-01 to 2026-02-28"),
        ("3 days ago", "2026-03-02"),
        ("a few days ago", "2026-02-28 to 2026-03-03"),
        ("in the last two weeks", "2026-02-19 to 2026-03-05"),
        ("in March", "2026-03-01 to 2026-03-31"),
        ("last March", "2025-03-01 to 2025-03-31"),
        ("in November", "2025-11-01 to 2025-11-30"),
        ("in June last year", "2025-06-01 to 2025-06-30"),
        ("May 2023", "2023-05-01 to 2023-05-31"),
        ("the last week of May 2023", "2023-05-01 to 2023-05-31"),
        ("in 2019", "2019-01-01 to 2019-12-31"),
        ("last summer", "2025-06-01 to 2025-08-31"),
        ("two summers ago", "2024-06-01 to 2024-08-31"),
        ("last winter", "2025-12-01 to 2026-02-28"),
        ("summer of 2021", "2021-06-01 to 2021-08-31"),
        ("on 5. 3. 2026", "2026-03-05"),
        ("on 2024-02-29", "2024-02-29"),
        ("on February 29", "2024-02-29"),
        ("on October 13, 2023", "2023-10-13"),
        ("the 3rd of June 2023", "2023-06-03"),
        ("summarize November", "2025-11-01 to 2025-11-30"),
        ("between 2026-01-01 and 2026-02-10", "2026-01-01 to 2026-02-10"),
        ("from March to May 2023", "2023-03-01 to 2023-05-31"),
        ("from 1 March 2025 to 30 April 2025", "2025-03-01 to 2025-04-30"),
        ("from January 28th to 31st", "2026-01-28 to 2026-01-31"),
        ("the trip on 3–5 May 2024", "2024-05-03 to 2024-05-05"),
        ("between 3 and 5 May", "2025-05-03 to 2025-05-05"),
        ("od 3. do 5. května", "2025-05-03 to 2025-05-05"),
        ("the match on May 3 - 2 goals", "2025-05-03"),
        ("at the end of May", "2025-05-21 to 2025-05-31"),
        ("at the end of May 2023", "2023-05-21 to 2023-05-31"),
        ("at the beginning of June this year", "2026-06-01 to 2026-06-10"),
        ("in early December", "2025-12-01 to 2025-12-10"),
        ("začátkem prosince", "2025-12-01 to 2025-12-10"),
        ("mid-June", "2025-06-11 to 2025-06-20"),
        ("in late March", "2025-03-21 to 2025-03-31"),
        ("late last winter", "2026-02-01 to 2026-02-28"),
        ("koncem minulého týdne", "2026-02-27 to 2026-03-01"),
        ("na konci roku 2024", "2024-09-01 to 2024-12-31"),
        ("v prvním pololetí 2025", "2025-01-01 to 2025-06-30"),
        ("in Q3 2025", "2025-07-01 to 2025-09-30"),
        ("at Christmas 2019", "2019-12-24 to 2019-12-26"),
        ("co jsem dělal o Vánocích 2019", "2019-12-24 to 2019-12-26"),
        ("loni o Vánocích", "2025-12-24 to 2025-12-26"),
        ("last Christmas", "2025-12-24 to 2025-12-26"),
        ("Christmas Eve 2019", "2019-12-24"),
        ("o Velikonocích 2019", "2019-01-01 to 2019-12-31"),
        ("what happened in late December", "2025-12-21 to 2025-12-31"),
        ("my runs since late last year", "2025-09-01 to 2026-03-05"),
        ("December 2025 steps", "2025-12-01 to 2025-12-31"),
        ("where did I live between 2000 and 2020", "2000-01-01 to 2020-12-31"),
        ("late on Monday", "2026-03-02"),
        ("since the end of January", "2026-01-21 to 2026-03-05"),
        ("before the end of January", "up to 2026-01-31"),
        ("před rokem", "2025-01-01 to 2025-12-31"),
        ("před rokem 2016", "up to 2015-12-31"),
        ("do roku 2016", "up to 2016-12-31"),
        ("po roce 2024", "2025-01-01 to 2026-03-05"),
        ("v letech 2015 až 2016", "2015-01-01 to 2016-12-31"),
        ("mezi lety 2015 a 2017", "2015-01-01 to 2017-12-31"),
        ("in 2015-2016", "2015-01-01 to 2016-12-31"),
        ("v roce 2019 v létě", "2019-06-01 to 2019-08-31"),
        ("v létě v roce 2019", "2019-06-01 to 2019-08-31"),
        ("co jsem v roce 2019 dělala v létě", "2019-06-01 to 2019-08-31"),
        ("in 2019, in March", "2019-03-01 to 2019-03-31"),
        ("předloni koncem května", "2024-05-21 to 2024-05-31"),
        ("v pondělí a v úterý", "2026-03-02 to 2026-03-03"),
        ("on Thursday and Friday", "2026-02-26 to 2026-02-27"),
        ("co bylo v pondělí a co v úterý", "2026-03-02 to 2026-03-03"),
        ("on 3 and 5 May", "2025-05-03 to 2025-05-05"),
        ("3. a 5. května", "2025-05-03 to 2025-05-05"),
        ("in June I may have moved", "2025-06-01 to 2025-06-30"),
        ("today and yesterday", "2026-03-04 to 2026-03-05"),
        ("v září a v listopadu", "2025-09-01 to 2025-11-30"),
        ("in November and September", "2025-09-01 to 2025-11-30"),
        ("in July, September and November 2024", "2024-07-01 to 2024-11-30"),
        ("předloni v září a v říjnu", "2024-09-01 to 2024-10-31"),
        ("in March and April", "2025-03-01 to 2025-04-30"),
        ("v letech 2015 a 2016", "2015-01-01 to 2016-12-31"),
        ("we met on Monday and Jan paid", "2026-03-02"),
        ("na Štědrý den 2020", "2020-12-24"),
        ("předloni na Silvestra", "2024-12-31"),
        ("on New Year's Eve", "2025-12-31"),
        ("during the month of April", "2025-04-01 to 2025-04-30"),
        ("what did I do on Wednesday evenings in January", "2026-01-01 to 2026-01-31"),
        ("od října do prosince", "2025-10-01 to 2025-12-31"),
        ("pottery 2026-01-01 to 2026-02-10", "2026-01-01 to 2026-02-10"),
        ("2026-01-01..2026-02-10", "2026-01-01 to 2026-02-10"),
        ("1 May 2025 to 3 June 2025", "2025-05-01 to 2025-06-03"),
        ("since October", "2025-10-01 to 2026-03-05"),
        ("after 1 November 2025", "2025-11-02 to 2026-03-05"),
        ("before March 2024", "up to 2024-02-29"),
        ("the week before 9 June 2023", "2023-06-02 to 2023-06-08"),
        ("what is planned on Wednesday", "2026-03-11"),
        ("what was planned on Wednesday", "2026-03-04"),
        ("co bylo včera", "2026-03-04"),
        ("v listopadu", "2025-11-01 to 2025-11-30"),
        ("loni v létě", "2025-06-01 to 2025-08-31"),
        ("loni v listopadu", "2025-11-01 to 2025-11-30"),
        ("předloni", "2024-01-01 to 2024-12-31"),
        ("minulý týden", "2026-02-23 to 2026-03-01"),
        ("minulé úterý", "2026-03-03"),
        ("před třemi dny", "2026-03-02"),
        ("5. března 2025", "2025-03-05"),
        ("o víkendu", "2026-02-28 to 2026-03-01"),
        ("where was I on Sunday 2 weeks ago", "2026-02-22"),
        ("co jsem dělal v neděli před dvěma týdny", "2026-02-22"),
        ("Monday last week", "2026-02-23"),
        ("the week before last", "2026-02-16 to 2026-02-22"),
        ("before the November sale", "up to 2025-10-31"),
        ("since Monday", "2026-03-02 to 2026-03-05"),
        ("od pondeli do patku", "2026-03-02 to 2026-03-06"),
        ("plány na pátek", "2026-03-06"),
        ("v pondělí jdu k zubaři", "2026-03-09"),
        ("what is planned before Monday", "2026-03-05 to 2026-03-08"),
        ("plans from Monday to Friday", "2026-03-02 to 2026-03-06"),
        ("plans from June to August", "2026-06-01 to 2026-08-31"),
        ("kolik mám migrén v lednu", "2026-01-01 to 2026-01-31"),
        ("za posledních 14 dní", "2026-02-19 to 2026-03-05"),
        ("what did I read recently", "2026-02-03 to 2026-03-05"),
        ("co jsem nedávno četl", "2026-02-03 to 2026-03-05"),
        ("what had I recently read in May 2023", "2023-05-01 to 2023-05-31"),
    ],
)
def test_a_named_time(question, span):
    assert str(read_question(question, THURSDAY).span) == span


@pytest.mark.parametrize(
    ("question", "gaps"),
    [
        ("v pondělí a v úterý", []),
        ("v září a v listopadu", ["2025-10-01 to 2025-10-31"]),
        ("on May 3, May 1 and May 5", ["2025-05-02", "2025-05-04"]),
    ],
)
def test_listed_times_know_the_days_between_them(question, gaps):
    assert sorted(map(str, read_question(question, THURSDAY).span.gaps)) == gaps


@pytest.mark.parametrize(
    ("question", "phrase"),
    [
        ("How often did I work late last month?", "last month"),
        ("how many times did I work late in December", "in december"),
        ("was my period late in December", "in december"),
        ("did I work late this year", "this year"),
        ("came home late last week", "last week"),
        ("slept in late last week", "last week"),
        ("woke up early in March", "in march"),
        ("did I work late in May and June", "in may and june"),
    ],
)
def test_late_and_early_after_a_verb_are_no_part_of_the_time(question, phrase):
    assert read_question(question, THURSDAY).span == read_question(phrase, THURSDAY).span


def test_times_without_a_year_may_be_of_an_earlier_one():
    for question, yearly in (("in early May", True), ("in May and June", True), ("in May and June 2024", False)):
        assert read_question(question, THURSDAY).span.yearly == yearly, question


@pytest.mark.parametrize(
    ("topic", "span"),
    [
        ("před pondělím musím zavolat mámě", "2026-03-05 to 2026-03-08"),
        ("I have to see the doctor before June", "2026-03-05 to 2026-05-31"),
        ("I must finish before Thursday", "2026-03-05"),
        ("I'm flying to Rome on Monday", "2026-03-09"),
        ("v červnu má máma kontrolu", "2026-06-01 to 2026-06-30"),
        ("I have to rest since Monday", "2026-03-02 to 2026-03-05"),
        ("od pondělí mám rýmu", "2026-03-02 to 2026-03-05"),
        ("od pondělí budu v Brně", "2026-03-09"),
        ("I need to know what I ate on Monday", "2026-03-02"),
        ("musím ti říct, co se stalo v pondělí", "2026-03-02"),
    ],
)
def test_a_time_said_of_a_plan_is_to_come(topic, span):
    assert str(read_question(topic, THURSDAY, said=True).span) == span


@pytest.mark.parametrize(
    "topic",
    [
        "remember to book the dentist in May",
        "Remember that I see the dentist in May",
        "objednala jsem se k zubaři v květnu",
        "v květnu jsem objednaný k zubaři",
        "měl bych v březnu podat daňové přiznání",
        "I was thinking of a holiday in July",
        "I was hoping to go to Italy in July",
        "koupil jsem letenky do Itálie na červenec",
        "the wedding was moved to June 15",
        "svatba byla přeložena na 15. června",
        "did I book the dentist for July?",
        "koupil jsem letenky na červenec?",
        "what do I need in May",
        "who is invited in June",
        "kdy je kontrola v červnu",
        "jaký hotel v červenci",
        "kdy jsem měl jít v květnu k zubaři",
        "co bych měl dělat v červenci",
        "When I was there they said to come in May",
        "What did I do wrong? The trial is in June",
        "summarize my plans for July",
        "I want a bike between 2000 and 2020 zloty",
        "tell me about the wedding in June",
        "tell me about Rome in June",
        "jaký byl plán na červenec",
        "tell me about going back in June",
    ],
)
def test_a_plan_does_not_look_back(topic):
    assert not looks_back(topic, read_question(topic, THURSDAY, said=True).span, THURSDAY)


@pytest.mark.parametrize(
    "topic",
    [
        "Jak proběhla svatba v červnu?",
        "Who pulled my tooth in May?",
        "kdo mi v květnu vytrhl zub",
        "chci si připomenout, co jsem dělal v červenci",
        "I want to look back at July",
        "I want to look back at May",
        "Kde jsem byl v červenci? Chci tam znovu",
        "what did I do in summer 2019 and summer 2020",
        "what happened in March and June",
        "what have I done since June",
        "what did I do in June and July?",
        "In July, where did we go?",
        "I need to know what I ate in June",
        "how did the wedding in June go? I have to write to Jana",
        "Byl jsem v květnu u zubaře?",
        "co se stalo 15. června",
        "I need to write about summer 2019",
        "tell me about the wedding last June",
        "tell me more about September 2019",
        "summer 2019 trip to Italy",
        "svatba loni v červnu",
        "summarize my notes from 2019",
        "find the entry about the wedding from June 2024",
        "tell me about the time from March to May 2019",
        "since June, what have I done?",
        "vyprávěj mi o svatbě v červnu",
        "řekni mi o svatbě v červnu 2025",
        "I'd like to talk about summer 2019",
        "do you remember our trip in 2019?",
        "can you show me my entries from 2019",
        "what did I have to do in 2019",
        "what was my life like in 2010?",
        "I don't remember what happened in June",
        "our holiday in 2019",
        "dovolená v roce 2019",
        "where did I live between 2000 and 2020",
    ],
)
def test_a_past_year_or_a_question_about_the_past_looks_back(topic):
    span = read_question(topic, THURSDAY, said=True).span
    assert span.first < THURSDAY and looks_back(topic, span, THURSDAY)


@pytest.mark.parametrize(
    "topic",
    [
        "I want a bike like in 2010",
        "a bike like the one from 2010",
        "chci kolo jako v roce 2010",
        "kolo jako loni",
        "I run slower than last year",
        "I bought the bike in 2010 and need a new one",
        "remember that I moved here in 2010",
        "can you recommend a wine from 2010?",
        "bike from 2010, need to sell it",
        "mám auto z roku 2010",
        "I don't want to talk about 2019 or summer 2020",
        "don't tell me what happened in June",
        "nechci vzpomínat na léto 2019",
        "I don't want to know what happened in June",
        "the car from 2012 broke down again",
        "notes app from 2019 keeps crashing",
        "summarize this article from 2019",
        "thinking about selling the car I bought in 2018",
        "my knee hurts again, same as last summer",
        "help me file taxes for last year",
        "Dad died in 2019",
        "leave out entries from 2019",
        "nothing about last summer please",
        "everyone keeps talking about last summer",
        "loni umřel táta",
        "prodávám auto z roku 2012",
    ],
)
def test_a_past_time_that_is_only_mentioned_or_is_declined_does_not_look_back(topic):
    assert not looks_back(topic, read_question(topic, THURSDAY, said=True).span, THURSDAY)


@pytest.mark.parametrize(
    "question",
    [
        "may I march with April",
        "the long march",
        "what did I hear from April",
        "a letter from May",
        "room 2019",
        "from Prague to Brno after lunch",
        "version 3.11.7",
        "my last day at work",
        'the song "Yesterday"',
        "on 30. 2. 2026",
        "9999 years ago",
        "the fall of Rome",
        "Sunday roast",
        "100 km in 3 days",
        "after we sat down",
        "poslední den v práci",
        "April and May came to dinner",
        "the end of May's party",
        "servis po 2000 km",
        "chci kolo od 2000 do 2020 korun",
        "I want a bike between 2000 and 2020 crowns",
        "from 1900 to 2000 kcal",
        "a bill of 2000 Kč",
        "after this so little was left",
        "Christmas cookies",
        "šťastný nový rok",
    ],
)
def test_words_that_only_look_like_a_time(question):
    assert read_question(question, THURSDAY).span is None


@pytest.mark.parametrize(
    ("question", "order", "rest"),
    [
        ("When did I last see Petr?", "newest", "When did I see Petr?"),
        ("Kdy jsem naposledy viděl Petra?", "newest", "Kdy jsem viděl Petra?"),
        ("poslední migréna", "newest", "migréna"),
        ("my last haircut", "newest", "my haircut"),
        ("my most recent haircut", "newest", "my haircut"),
        ("kdy byla poslední prohlídka", "newest", "kdy byla prohlídka"),
        ("Kdy jsme se poprvé potkali?", "oldest", "Kdy jsme se potkali?"),
        ("when did we first meet", "oldest", "when did we meet"),
        ("first entry about the cat", "oldest", "about the cat"),
        ("the first mention of Petr", "oldest", "the of Petr"),
        ("první zmínka o chalupě", "oldest", "o chalupě"),
        ("první zápis o Kubovi", "oldest", "o Kubovi"),
        ("poslední zmínka o chalupě", "newest", "o chalupě"),
        ("kdy napadl první sníh", "oldest", "kdy napadl sníh"),
    ],
)
def test_a_question_may_ask_for_an_order(question, order, rest):
    asked = read_question(question, THURSDAY)
    assert (asked.order, asked.text, asked.span) == (order, rest, None)


@pytest.mark.parametrize(
    "question",
    [
        "how long did it last",
        "when was my last day at work",
        'the "latest" tag',
        "first aid",
        "Kdy ode mě odešla první žena?",
        "when did my first wife leave",
        "první zápis do školy",
        "my first entry in a race",
        "last day at work",
        "poslední den v práci",
        "last Tuesday",
        "the last week of May 2023",
        "what did I cook for the first time",
        "what did I last week",
    ],
)
def test_words_that_only_look_like_an_order(question):
    assert read_question(question, THURSDAY).order is None
