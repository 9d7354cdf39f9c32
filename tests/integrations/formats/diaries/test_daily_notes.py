import pytest

from tests.support.diary_exports import attached, days, entries, file, problems, saved, warnings, written
from tests.support.importing import counts, imported, refusal, zipped

BLOCK, OTHER = "65cbb772-fb79-462d-87c8-6f0dad751dee", "65cbb772-fb79-462d-87c8-000000000000"


def texts():
    return [text for _, text in written()]


def test_the_usual_names_need_no_settings(tmp_path):
    names = [
        "2023-01-01",
        "2023/January/2023-Jan-02",
        "03.01.2023",
        "2023-01-04-Wednesday",
        "2023/01/05",
        "2023/01-January/06 Friday",
        "January 7th, 2023",
        "8 Jan 2023",
        "20230109",
        "10-01-2023",
        "13-01-2023",
    ]
    imported(saved(tmp_path / "in", {f"{name}.md": "Hi" for name in names}))
    assert written() == [(f"2023-01-{day:02}T12:00", "Hi") for day in (*range(1, 11), 13)]


def test_two_notes_can_claim_a_day_and_a_name_keeps_its_words(tmp_path):
    imported(saved(tmp_path / "in", {"2023-01-02.md": "One", "Lisbon 20230102.md": "Two"}))
    assert written() == [("2023-01-02T12:00", "Lisbon 20230102\n\nTwo"), ("2023-01-02T12:00", "One")]


def test_an_ambiguous_name_asks_unless_the_vault_says(tmp_path):
    vault = saved(tmp_path / "in", {"03-04-2023.md": "Hi"})
    assert "--month-first" in refusal("import", vault)
    imported(saved(vault, {".obsidian/daily-notes.json": {"format": "MM-DD-YYYY"}}))
    assert days() == ["2023-03-04"]


def test_a_vault_gives_only_its_daily_notes_and_counts_the_rest(tmp_path):
    settings = '{"folder": "Days/", "format": "YY/[M]MM/ddd Do", "template": "Days/2020-01-01"}'
    others = ["Days/2020-01-01", "Days/2023-W10", "Days/Week of 2023-03-06", "Days/2023-03-06 to 2023-03-12", "Ideas"]
    others += [".trash/2023-03-01", "Templates/2023-03-01", "Meetings/2023-03-01"]
    files = {".obsidian/daily-notes.json": settings, "Days/23/M03/Thu 2nd.md": "Hi"} | {f"{n}.md": "No" for n in others}
    report = imported(zipped(tmp_path / "v.zip", {f"Vault/{name}": text for name, text in files.items()}))
    assert written() == [("2023-03-02T12:00", "Hi")]
    assert all(f"Vault/{name}.md" in warnings(report) for name in others)
    assert "templates (2)" in warnings(report) and ".obsidian" not in warnings(report)


@pytest.mark.parametrize("settings", ["{", "[]", '{"format": 7, "folder": "../gone"}', '{"format": "[(*"}'])
def test_broken_settings_leave_the_usual_names(tmp_path, settings):
    imported(saved(tmp_path / "in", {".obsidian/daily-notes.json": settings, "2023-03-02.md": "Hi"}))
    assert days() == ["2023-03-02"]


def test_front_matter_stays_as_typed_below_the_text(tmp_path):
    fields = "mood: 🙁\nclock-in: 10:49\na: &a [*a, *a]\nbp:\n  low: {{x}}"
    body = "# Day\n#weight:63kg me@example.org #12 `#code` [[a#b|c]] #práce/tým, #हिंदी\nsleep:: 7"
    note = f"\ufeff---\ntags:\n  - one two\n  - '#three'\nempty:\n{fields}\n---\n{body}\n".replace("\n", "\r\n")
    imported(file(tmp_path, "2023-03-02.md", note))
    assert texts() == [f"{body}\n\n{fields}"]
    assert entries()[0]["tags"] == ["one two", "three", "weight", "práce/tým", "हिंदी"]


@pytest.mark.parametrize("tags", ["a b", "a, b", '[a, "b"]', "\n- a\n- b"])
def test_ways_to_list_tags(tmp_path, tags):
    imported(file(tmp_path, "2023-03-02.md", f"---\ntags: {tags}\n---\nHi"))
    assert entries()[0]["tags"] == ["a", "b"]


@pytest.mark.parametrize("note", ["---\nJust a rule\n---\nHi", "---\nnever: closed\nHi"])
def test_what_is_not_front_matter_stays_in_place(tmp_path, note):
    imported(file(tmp_path, "2023-03-02.md", note))
    assert texts() == [note]


def test_embeds_stay_as_written_and_are_attached(tmp_path):
    note = '![[Cat.png|300]] ![](../files/my%20(1).pdf "t") ![[gone.jpg]] ![[Page]] ![](https://example.org/x.png)'
    files = {"days/2023-03-02.md": note, "deep/er/cat.png": "1", "files/my (1).pdf": "2", "x.png": "3", "Page.md": "4"}
    report = imported(saved(tmp_path / "in", files))
    assert (texts(), attached(entries()[0])) == ([note], ["Cat.png", "my (1).pdf"])
    assert "lacks (1): gone.jpg" in warnings(report)


def test_a_link_reaches_nothing_outside_the_import(tmp_path):
    saved(tmp_path, {"secret.png": "x", "in/2023-03-02.md": f"![](../secret.png) ![]({tmp_path}/secret.png)"})
    imported(tmp_path / "in")
    assert attached(entries()[0]) == []


def test_bad_notes_are_named_and_stop_nothing(tmp_path):
    bad = {"2023-02-30.md": "Hi", "2023-03-01.md": "---\ntags:\n---\n", "2023-03-02.md": "H\0i"}
    report = imported(saved(tmp_path / "in", bad | {"2023-03-03.md": "Fine"}))
    assert (sorted(problems(report)), texts()) == (sorted(bad), ["Fine"])


def test_a_logseq_graph(tmp_path):
    journal = (
        f"- Plan #[[long walk]]\n  id:: {BLOCK}\n  collapsed:: true\n  rating:: 5\n"
        "\t- DOING [#A] boots\n\t  :LOGBOOK:\n\t  CLOCK: [2024-04-01 Mon 10:39:40]\n\t  :END:\n"
        "\t  DEADLINE: <2022-11-26 Sat>\n"
        f"- See (({BLOCK})) and {{{{embed (({OTHER}))}}}}\n- ![map](../assets/map_1.png){{:height 9}}\n-"
    )
    files = {
        "journals/2024_02_29.md": journal,
        "journals/2024_03_01.md": "-",
        "journals/2024_03_02.md": "---\ntitle: Mar 2nd, 2024\n---\n\n-\n",
        "pages/2024-03-03.md": f"- a quotation\n  id:: {OTHER}",
        "logseq/bak/journals/2024_02_29/2024-03-04T10_00_00.000Z.Desktop.md": "- old",
        "assets/map_1.png": "x",
    }
    report = imported(saved(tmp_path / "in", files))
    text = (
        "- Plan #[[long walk]]\n  rating:: 5\n\t- DOING [#A] boots\n\t  DEADLINE: <2022-11-26 Sat>\n"
        "- See Plan #[[long walk]] and a quotation\n- ![map](../assets/map_1.png){:height 9}"
    )
    assert written() == [("2024-02-29T12:00", text)]
    assert (entries()[0]["tags"], attached(entries()[0])) == (["long walk"], ["map_1.png"])
    assert (report["formats"], set(problems(report).values())) == (["Logseq"], {"It is empty."})
    assert "pages and backup copies (2)" in warnings(report)
    assert counts(imported(tmp_path / "in")) == (0, 1, 2)


def test_logseq_settings_and_org_files(tmp_path):
    config = '{;; :journals-directory "no"\n :journals-directory "days"\n :journal/file-name-format "MM-dd-yyyy"}'
    note = f"#+title: Mar 4th, 2023\n* Tea\n:PROPERTIES:\n:id: {BLOCK}\n:END:\n** Again (({BLOCK}))\n*"
    imported(saved(tmp_path / "in", {"logseq/config.edn": config, "days/03-04-2023.org": note}))
    assert written() == [("2023-03-04T12:00", "* Tea\n** Again Tea")]


def test_code_in_a_logseq_note_is_left_alone(tmp_path):
    note = "- ```\n  collapsed:: true\n  -\n  ```"
    imported(file(tmp_path, "2024_03_01.md", note))
    assert texts() == [note]
