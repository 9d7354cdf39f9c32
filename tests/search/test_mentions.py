import random
from collections import Counter
from datetime import date, timedelta

import pytest

from diary.access.caller import CODING, OWNER
from diary.journal import mentions
from diary.journal.listing import Selection
from diary.search import index
from diary.search.forms import Target
from diary.store import database

PETR, WILL = mentions.names(["Petr"])[0], mentions.names(["Will"])[0]


@pytest.mark.parametrize(
    ("target", "text", "forms"),
    [
        (Target("run"), "Ran 5k, and running felt good. A runner had brunch.", {"ran", "running"}),
        (Target("ran"), "Two runs.", {"runs"}),
        (Target("news"), "A new coat.", set()),
        (Target("evening"), "Even so.", set()),
        (Target("résumé"), "I sent my resume to the bank.", {"resume"}),
        (Target("try"), "I tried it.", {"tried"}),
        (Target("běh"), "Běhala jsem, po běhu sprcha.", {"běhala", "běhu"}),
        (Target("běh"), "rano jsem behala v parku", {"behala"}),
        (Target("běh"), "Během dne jsem byla doma.", set()),
        (Target("běhala"), "Ranní běh.", {"běh"}),
        (Target("Praha", "name"), "Byli jsme v Praze.", {"Praze"}),
        (PETR, "Petra came by, and I gave Petra the book.", set()),
        (PETR, "Petra přišla. Byla jsem s Petrou.", set()),
        (PETR, "Potkala jsem Petra a dala Petrovi knihu.", {"Petra", "Petrovi"}),
        (mentions.names(["Petr"], ["Petra Malá"])[0], "Večer přišla Petra s Petrem.", {"Petrem"}),
        (mentions.names(["Petr"], ["Petra Malá"])[0], "Petra jsem potkal ráno.", {"Petra"}),
        (Target("Pavel Novák", "name"), "Pavla Nováka jsem potkal ráno.", {"Pavla Nováka"}),
        (Target("Babička", "name"), "Babička jsem už rok.", {"Babička"}),
        (Target("Petra", "name"), "Byl jsem s Petrem a Petr platil.", set()),
        (Target("Marta", "name"), "Večer přišel Martin s Martou.", {"Martou"}),
        (Target("Pavel Novák", "name"), "Oběd s Pavlem Novákem a s Pavlem Malým.", {"Pavlem Novákem"}),
        (PETR, "Met petr at noon.", {"petr"}),
        (WILL, "I will go. Will you?", set()),
        (WILL, "Will came with the dog.", {"Will"}),
        (Target("Rose", "name"), "The sun rose.", set()),
        (Target("Mum", "name"), "Rang my mum.", {"mum"}),
        (Target("Julie", "name"), "In July.", set()),
        (Target("long run", "phrase"), "A long\nrun, then long runs.", {"long run"}),
        (Target("㎏"), "A sign is no word.", set()),
        (Target("咖啡", "phrase"), "今天喝咖啡了", {"咖啡"}),
    ],
)
def test_forms_are_told_from_other_words(diary, target, text, forms):
    diary.write(text)
    found = mentions.count(diary.home, OWNER, [[[target]]], Selection())
    assert (set(found.forms), found.entries) == (forms, bool(forms))
    assert target.found_in(text) == forms


def test_a_first_count_reads_no_text(diary, monkeypatch):
    diary.write("I ran to the lake with Anne-Marie.")
    monkeypatch.delattr(Target, "found_in")
    with diary.home.db.write() as conn:
        conn.exec_driver_sql("UPDATE search_passages SET text = ''")
    found = mentions.count(diary.home, OWNER, [[[Target("run")], mentions.names(["Anne-Marie"])]], Selection())
    assert (found.entries, found.forms) == (1, ["ran", "Anne-Marie"])


@pytest.mark.parametrize(
    ("target", "tag", "entries"),
    [(Target("běhat"), "běh", 1), (Target("canal"), "can", 0), (Target("!!", "tag"), "!!", 1)],
)
def test_a_tag_counts_in_its_forms(diary, target, tag, entries):
    diary.write("It was a good morning.", tags=tag)
    assert mentions.count(diary.home, OWNER, [[[target]]], Selection()).entries == entries


SENTENCES = {
    "I ran to the lake.": {"run"},
    "Running in the rain with Petr.": {"run", "Petr"},
    "The runner had brunch with Petra.": set(),
    "We will see what is new.": set(),
    "Lunch with Will, who had news.": {"Will", "news"},
    "It was a long day at the office, and nothing much came of any of the meetings that filled it. " * 5: set(),
}
TARGETS = {"run": Target("run"), "Petr": PETR, "Will": WILL, "news": Target("news"), "c++": Target("c++", "tag")}


@pytest.mark.parametrize("seed", range(3))
def test_a_count_equals_an_independent_one(diary, seed):
    chance, truth = random.Random(seed), {}

    def compose():
        chosen, tag = chance.choices(list(SENTENCES), k=chance.randint(1, 5)), chance.choice(["c++", "c#", "C"])
        text = " ".join([*chosen, str(chance.random())])
        return {"content": text, "tags": tag}, {tag}.union(*map(SENTENCES.get, chosen))

    def check():
        for name, target in TARGETS.items():
            caller, since = chance.choice([OWNER, CODING]), date(2025, 10, 1) + timedelta(chance.randrange(60))
            seen = [(day, id) for id, (day, hidden, has) in truth.items() if name in has and day >= since]
            seen = sorted((day, id) for day, id in seen if caller is OWNER or not truth[id][1])
            days = [day for day, _ in seen]
            found = mentions.count(diary.home, caller, [[[target]]], Selection(since=since), latest=2)
            assert (found.entries, found.days) == (len(days), len(set(days)))
            assert (found.first, found.last) == (min(days, default=None), max(days, default=None))
            months, distinct = (Counter(day.replace(day=1) for day in each) for each in (days, set(days)))
            assert found.by_month == {month: (months[month], distinct[month]) for month in months}
            assert [entry.id for entry in found.latest] == [id for _, id in seen[::-1][:2]]

    for _ in range(3):
        for _ in range(12):
            (fields, has), hidden = compose(), chance.random() < 0.4
            day = date(2025, 10, 1) + timedelta(chance.randrange(30) * 4)
            truth[diary.write(**fields, date=str(day), restricted=hidden)] = day, hidden, has
        edited, trashed = chance.sample(sorted(truth), 2)
        fields, has = compose()
        diary.call("diary", action="update", id=edited, **fields)
        truth[edited] = *truth[edited][:2], has
        diary.call("diary", action="delete", id=trashed)
        del truth[trashed]
        check()
    with diary.home.db.write() as conn:
        database.put(conn, "index_outdated", "yes")
    check()
    with diary.home.db.write() as conn:
        index.reset(conn)
    check()
