"""What agents and collaborators write stands beside the owner's facts, and never in their place."""

import pytest

from tests.facts.test_facts import Facts
from tests.support import CODING, ORCHARD, OWNER


@pytest.fixture
def owner(guarded):
    return Facts(guarded, secret=OWNER)


@pytest.fixture
def agent(guarded):
    return Facts(guarded, secret=CODING)


def search(session, action, **more):
    return session.call("diary_search", action=action, secret=OWNER, **more)


def test_an_agents_fact_says_so_wherever_the_owner_reads_it(guarded, owner, agent):
    agent.set("me", "home", "Mars")
    agent.set("Bob", "birthday", "6 March")
    brief = search(guarded, "context")
    for reply in (
        brief,
        owner.do("get", "me"),
        owner.do("list"),
        search(guarded, "review"),
        search(guarded, "query", query="Mars"),
    ):
        assert "added by an agent" in next(line for line in reply.splitlines() if "home: Mars" in line)
    assert "Bob's birthday (added by an agent)" in brief
    owner.set("me", "home", "Mars", restricted=False)
    assert "agent" not in owner.do("get", "me")


def test_an_agent_crowds_nothing_of_the_owners_out_of_the_brief(guarded, owner, agent):
    for number in range(15):
        agent.set("me", f"allergy {number}", "filler " * 8)
        for day in ("yesterday", "tomorrow"):
            guarded.call("diary_day", action="remind", content=f"{number} {'filler ' * 8}", date=day, secret=CODING)
    owner.set("me", "home", f"Brno, {'by the old brewery ' * 4}")
    for text, day in (("Passport", "2026-03-01"), ("Dentist", "2026-03-10")):
        guarded.call("diary_day", action="remind", content=text, date=day, secret=OWNER)
    brief = search(guarded, "context")
    assert all(word in brief for word in ("Brno", "Passport", "Dentist"))


@pytest.mark.parametrize(
    "written",
    [
        {"subject": "Pip"},
        {"subject": "sister"},
        {"subject": "Bob", "aliases": "Petra, Pip, sister"},
        {"subject": "Bob", "fact": "relation", "value": "sister"},
        {"subject": "Petra Stone"},
    ],
)
def test_the_owners_names_keep_their_meaning(guarded, owner, agent, written):
    for text in ("Petra came.", "Pip left."):
        guarded.write(text, secret=OWNER)
    owner.set("Petra", "relation", "sister", aliases="Pip")

    def seen():
        cards = [owner.do("get", name) for name in ("Petra", "Pip", "my sister")]
        return cards, search(guarded, "count", query="my sister")

    before = seen()
    agent.do("set", written["subject"], **{key: written[key] for key in written if key != "subject"})
    assert seen() == before and "by entries that name them: Petra 2." in search(guarded, "review")


def test_the_owner_still_reaches_an_agents_card_that_has_one_of_their_names(owner, agent):
    owner.set("Petra", aliases="Pip")
    agent.set("Pip", "job", "installer")
    assert "Pip (added by an agent)" in owner.do("list")
    assert owner.held("Pip (added by an agent)") == agent.held("Pip") == ["job: installer"]
    owner.do("remove", "Pip (added by an agent)")
    assert owner.do("list").startswith("1 card.\nPetra (also Pip)")


def test_an_agent_does_not_rename_a_card_or_move_a_private_date(owner, agent):
    owner.set("Petra", "home", "Brno", "2020")
    agent.set("Petra", "name", "Nobody")
    agent.set("Petra", "home", "Brno", "1999")
    card = owner.do("get", "Petra")
    assert card.startswith("Petra") and "- home: Brno (since 2020)" in card


def test_a_collaborators_merge_ends_nothing_private(guarded):
    owner, orchard = Facts(guarded, secret=OWNER, scope="orchard"), Facts(guarded, secret=ORCHARD)
    for name, wage, year in (("Ann", "high", "2020"), ("Ben", "low", "2021")):
        owner.set(name, "wage", wage, year, restricted=True)
        orchard.set(name)
    orchard.do("merge", "Ann", value="Ben")
    assert orchard.do("list").startswith("1 card.")
    assert (owner.held("Ann"), owner.held("Ben")) == (["wage: high"], ["wage: low"])


def test_an_open_fact_on_a_merged_card_gives_away_no_private_name(owner, agent):
    owner.set("Jan", "editor", "vim", "2020", restricted=False)
    owner.set("Sweetheart")
    owner.do("merge", "Jan", value="Sweetheart")
    owner.set("Jan", "editor", "emacs", restricted=False)
    assert agent.held("Jan") == ["editor: emacs"] and "Sweetheart" not in agent.do("list")


@pytest.mark.parametrize("remover", ["owner", "agent"])
@pytest.mark.parametrize("fact", [None, "job"])
def test_restricting_reaches_what_is_in_the_trash(request, owner, agent, remover, fact):
    owner.set("Eva", "job", "spy", "2020", restricted=False)
    owner.set("Eva", "job", "baker", restricted=False)
    request.getfixturevalue(remover).do("remove", "Eva", fact="job", value="spy")
    owner.set("Eva", fact, restricted=True)
    assert "nothing of" in agent.refusal("restore", "Eva")
    assert "spy" in owner.do("restore", "Eva") and "spy" not in agent.do("list") + agent.refusal("get", "Eva")


def test_removing_a_card_takes_what_an_agent_had_put_in_the_trash(owner, agent):
    owner.set("Eva", "job", "spy", restricted=False, aliases="Evie")
    agent.do("remove", "Eva", fact="job")
    owner.do("remove", "Eva")
    assert "nothing of" in agent.refusal("restore", "Eva")


def test_an_agents_aliases_neither_use_up_the_owners_nor_capture_a_new_card(owner, agent):
    owner.set("Petra", aliases="Pip")
    agent.set("Petra", aliases=",".join(f"name{number}" for number in range(30)))
    assert "is saved" in owner.set("Petra", "job", "vet", aliases="Peanut")
    agent.set("Ring this number", aliases="Tom")
    assert owner.set("Tom", "birthday", "6 March").startswith("New card: Tom.")


def test_an_agents_summary_of_a_month_hides_none_of_the_owners_days(guarded):
    guarded.call("diary_day", action="summarize", date="2026-02-03", content="Skating", secret=OWNER)
    guarded.call("diary_day", action="summarize", date="2026-02", content="Refactoring", secret=CODING)
    assert "Skating" in search(guarded, "review")
