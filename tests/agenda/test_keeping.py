"""Facts, reminders and long summaries through exports, restores, a repair and the trash."""

import shutil

import icalendar
import pytest

from diary.access.caller import OWNER as THE_OWNER
from diary.agenda import feed, notifications
from diary.errors import NotFound
from tests.backup.support import snapshot, spoil
from tests.support import CODING, OWNER, on_disk
from tests.support.importing import command, counts, exported, imported

RULES = "monthly", "FREQ=MONTHLY;BYMONTH=4,6", "FREQ=WEEKLY;BYDAY=MO;COUNT=3", "FREQ=DAILY;UNTIL=20270101T000000Z"


def everything():
    return [exported(kind) for kind in ("fact", "reminder", "note")]


@pytest.fixture
def life(diary, day):
    def fact(subject, **more):
        diary.call("diary_facts", action="set", subject=subject, **more)

    fact("me", fact="home", value="Prague", date="2016")
    fact("me", fact="home", value="Brno", date="2022-03")
    fact("Petra/Pip", fact="birthday", value="6 March", aliases="sis")
    fact("Petra:Pip", fact="job", value="vet")
    for rule in RULES:
        day("remind", content=f"Rent\n{rule}", date="2026-03-31 09:00", repeat=rule)
    day("done", id=1)
    day("cancel", id=2)
    day("plan", date="2026-01-01", content="A long walk by the river, and then lunch with everybody")
    for period in ("2026-01", "2026"):
        day("summarize", date=period, content="Quiet")


def test_an_export_gives_another_diary_the_same_once(life, tmp_path, monkeypatch):
    before = everything()
    command("export", tmp_path / "all.jsonl")
    monkeypatch.setenv("RECALL_HOME", str(tmp_path / "other"))
    added = counts(imported(tmp_path / "all.jsonl"))[0]
    assert counts(imported(tmp_path / "all.jsonl")) == (0, added, 0) and everything() == before


def test_markdown_has_a_page_a_card_and_adds_nothing_when_imported_back(life, tmp_path):
    command("export", tmp_path / "vault", "--format", "markdown")
    pages = {page.name: page.read_text() for page in (tmp_path / "vault/people").iterdir()}
    assert sorted(pages) == ["Petra Pip 2.md", "Petra Pip.md", "me.md"]
    assert (
        "- home: Brno (since 2022-03)\n\n## Not current\n\n- home: Prague (from 2016, ended 2022-03)" in pages["me.md"]
    )
    assert "aliases:\n- sis" in pages["Petra Pip.md"]
    assert counts(imported(tmp_path / "vault")) == (0, 3, 0)


def test_the_calendar_file_has_reminders_and_birthdays(life, tmp_path):
    command("export", tmp_path / "plans.ics")
    plan, *events = icalendar.Calendar.from_ical((tmp_path / "plans.ics").read_bytes()).events
    assert [event["summary"] for event in events] == ["Rent"] * 3 + ["Petra/Pip's birthday"]
    assert all(event["rrule"] and event["class"] == "PRIVATE" for event in events) and "walk" in plan["summary"]


def test_a_repair_keeps_them(life, diary, folder, tmp_path, monkeypatch):
    before = everything()
    snapshot(diary.home)
    copy = shutil.copytree(folder, tmp_path / "copy")
    monkeypatch.setenv("RECALL_HOME", str(copy))
    for table in ("facts", "agenda_items"):
        spoil(copy / diary.home.db.path.name, table)
        command("repair")
    assert everything() == before


def test_a_restore_revives_no_feed_and_opens_nothing_hidden_since(guarded, day, tmp_path):
    def as_owner(tool, action, **more):
        guarded.call(tool, action=action, secret=OWNER, **more)

    as_owner("diary_facts", "set", subject="me", fact="job", value="quokka", restricted=False)
    as_owner("diary_day", "summarize", date="2026-02", content="quokka", restricted=False)
    for number in (1, 2):
        as_owner("diary_day", "remind", content=f"quokka {number}", restricted=False)
    token = feed.make(guarded.home, THE_OWNER).rpartition("/")[2].removesuffix(".ics")
    backup = shutil.copy(snapshot(guarded.home), tmp_path)
    command("agenda", "feed", "--revoke")
    as_owner("diary_facts", "set", subject="me", fact="job", restricted=True)
    as_owner("diary_day", "summarize", date="2026-02", restricted=True)
    as_owner("diary_day", "remind", id=1, restricted=True)
    as_owner("diary_day", "cancel", id=2)
    command("restore", backup)
    with pytest.raises(NotFound):
        feed.read(guarded.home, token)
    asked = ("diary_facts", "list", {}), ("diary_day", "agenda", {}), ("diary_search", "review", {})
    for tool, action, more in asked:
        assert "quokka" in guarded.call(tool, action=action, secret=OWNER, **more)
        assert "quokka" not in guarded.call(tool, action=action, secret=CODING, **more)


def test_emptying_the_trash_takes_their_words_out_of_the_file(day, folder):
    day("remind", content="xylophonq")
    day("cancel", id=1)
    for period in ("2026-02", "2025"):
        for text in ("quokkaherd", "wombatry"):
            day("summarize", date=period, content=text)
        day("summarize", date=period, clear=True)
    command("trash", "empty", "--json")
    assert not any(word in on_disk(folder) for word in (b"ylophonq", b"uokkaherd", b"ombatr"))


@pytest.mark.parametrize("first", [True, False])
@pytest.mark.parametrize("fact", [{"fact": "birthday", "value": "9 March"}, {"fact": "name", "value": "Nobody"}])
def test_an_agent_takes_no_birthday_off_the_phone(guarded, day, phone, first, fact):
    calls = [{"secret": CODING, **fact}, {"secret": OWNER, "fact": "birthday", "value": "5 March"}]
    for call in calls if first else calls[::-1]:
        guarded.call("diary_facts", action="set", subject="Petra", **call)
    (event,) = icalendar.Calendar.from_ical(feed.render(guarded.home, THE_OWNER)).events
    assert (event["summary"], event.start.day) == ("Petra's birthday", 5)
    notifications.send_due(guarded.home, THE_OWNER)
    assert phone.heard() == ["Petra's birthday"]
    assert "2026-03-05 Petra's birthday\n" in day("agenda", secret=OWNER) + "\n"
