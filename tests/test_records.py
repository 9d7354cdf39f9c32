"""A toy kind of record, declared here and nowhere else, gets all that the real kinds get."""

import json
import shutil

import pytest
from sqlalchemy import Boolean, Column, ForeignKey, Integer, MetaData, Table, Text, false, insert

from diary import records
from diary.access.caller import CODING, OWNER, Audience, Caller, Level, audience_in_trash, audience_out_of_trash
from diary.backup import merge
from diary.kinds.kind import Kind
from diary.overview import indexing
from diary.search.request import Among, Request
from diary.store.tables import Instant, metadata
from tests.backup.support import snapshot, spoil, sql
from tests.support import jsonl, on_disk
from tests.support.importing import command, counts, exported, imported

ORCHARD = Caller(Level.SCOPED, "orchard")


def table(name, *columns, **options):
    return Table(
        name,
        MetaData(),
        Column("id", Integer, primary_key=True),
        Column("scope", Text),
        Column("restricted", Boolean, nullable=False),
        Column("reopen", Boolean, nullable=False, server_default="0"),
        Column("trashed_at", Instant),
        Column("saved_at", Instant, nullable=False),
        Column("text", Text, nullable=False),
        *columns,
        **{"sqlite_autoincrement": True} | options,
    )


def uid():
    return Column("uid", Text, nullable=False, unique=True)


dreams = table("dreams", uid())


class Dreams(Kind):
    name, noun, table = "dream", "dream", dreams


class Dreamer:
    """What a feature would do with the kind."""

    def __init__(self, home, kind):
        self.home, self.kind = home, kind

    def add(self, text, restricted=False, scope=None):
        values = {"uid": f"u{hash(text)}", "text": text, "scope": scope, "restricted": restricted}
        with self.home.db.write() as conn:
            row = conn.execute(insert(dreams).returning(dreams), values | {"saved_at": self.home.clock()}).one()
            self.kind.saved(conn, [row])
        return row.id

    def change(self, number, **values):
        with self.home.db.write() as conn:
            self.kind.change(conn, [number], **values)

    def delete(self, number):
        with self.home.db.write() as conn:
            audience = audience_in_trash(conn, OWNER, dreams, number, Audience(None, False))
            self.kind.change(conn, [number], trashed_at=self.home.clock(), **vars(audience))

    def undelete(self, number):
        with self.home.db.write() as conn:
            audience = audience_out_of_trash(conn, dreams, number, Audience(None, True))
            self.kind.change(conn, [number], trashed_at=None, **vars(audience))

    def read(self, caller):
        with self.home.db.read() as conn:
            return [row.text for row in self.kind.rows(conn, caller)]

    def found(self, caller, words="walnut"):
        request = Request(words, {"dream": Among(caller.reach())})
        return sorted(hit.ref for hit in self.home.search.find(caller, request).hits)


@pytest.fixture
def dreamer(guarded, monkeypatch):
    monkeypatch.setattr(records, "KINDS", [*records.KINDS, kind := Dreams()])
    with guarded.home.db.write() as conn:
        dreams.create(conn)
    return Dreamer(guarded.home, kind)


@pytest.fixture
def three(dreamer):
    dreamer.add("open walnut")
    dreamer.add("private walnut", restricted=True)
    dreamer.add("shared walnut", scope="orchard")
    return dreamer


def test_each_caller_reads_and_finds_only_its_own_also_in_a_new_index(three):
    for _ in range(2):
        assert [three.found(caller) for caller in (OWNER, CODING, ORCHARD)] == [[1, 2, 3], [1], [3]]
        assert sum(indexing.fill(three.home, from_scratch=True)) == 3
    assert (three.read(CODING), three.read(ORCHARD)) == (["open walnut"], ["shared walnut"])
    assert [line["text"] for line in exported("dream", "--scope", "orchard")] == ["shared walnut"]


def test_it_is_exported_imported_once_and_the_import_is_undone(three, tmp_path, folder):
    before = exported("dream")
    command("export", tmp_path / "all.jsonl")
    sql(folder / "recall.db", "DELETE FROM dreams")
    sum(indexing.fill(three.home, from_scratch=True))

    assert counts(imported(tmp_path / "all.jsonl")) == (3, 0, 0)
    assert counts(imported(tmp_path / "all.jsonl")) == (0, 3, 0)
    assert exported("dream") == before and len(before) == 3
    assert three.found(CODING) == [4]

    three.change(5, text="edited walnut", saved_at=three.home.clock().replace(year=2027))
    command("import", "--undo", "last")
    assert (three.read(OWNER), three.found(OWNER)) == (["edited walnut"], [5])


def test_a_line_without_its_readers_is_skipped_and_a_scope_can_become_the_owners(three, tmp_path):
    header, opened, _, shared = map(json.loads, command("export", "-").splitlines())
    del opened["restricted"]
    report = imported(jsonl(tmp_path / "x.jsonl", [header, opened | {"uid": "a"}, shared | {"uid": "b"}]), "--unscoped")
    assert counts(report) == (1, 0, 1) and "restricted" in report["problems"][0]["reason"]
    assert (len(three.read(OWNER)), three.found(CODING), three.found(ORCHARD)) == (4, [1], [3])


def test_the_trash_hides_it_gives_it_back_and_erases_it(dreamer, folder):
    number = dreamer.add("xylophonq walnut")
    dreamer.delete(number)
    assert dreamer.read(CODING) == [] and "holds 1 dream." in command("trash")
    dreamer.undelete(number)
    assert dreamer.found(CODING) == [number]
    dreamer.delete(number)
    assert json.loads(command("trash", "empty", "--json"))["dreams"] == 1
    assert b"ylophonq" not in on_disk(folder)


WITHDRAWALS = {
    "restricted": ("hidden", lambda dreamer: dreamer.change(1, restricted=True)),
    "moved": ("hidden", lambda dreamer: dreamer.change(1, scope="orchard")),
    "reworded": ("hidden", lambda dreamer: dreamer.change(1, text="plum")),
    "deleted": ("deleted", lambda dreamer: dreamer.delete(1)),
    "erased": ("erased", lambda dreamer: (dreamer.delete(1), command("trash", "empty"))),
}


@pytest.mark.parametrize("how", WITHDRAWALS)
def test_a_restore_hides_it_again(dreamer, tmp_path, how):
    counted_as, withdraw = WITHDRAWALS[how]
    dreamer.add("secret walnut")
    dreamer.add("open walnut")
    backup = shutil.copy(snapshot(dreamer.home), tmp_path)
    withdraw(dreamer)

    assert json.loads(command("restore", backup, "--json"))["since"][counted_as] == {"dream": 1}
    command("restore", backup)
    assert (dreamer.read(CODING), dreamer.found(CODING)) == (["open walnut"], [2])
    assert dreamer.read(OWNER) == ["secret walnut", "open walnut"]


def test_a_rewording_outlasts_a_restore_that_sets_the_record_aside(dreamer, tmp_path, clock):
    without = shutil.copy(snapshot(dreamer.home), tmp_path / "without.db")
    dreamer.add("secret walnut")
    clock.advance(minutes=1)
    with_it = shutil.copy(snapshot(dreamer.home), tmp_path / "with.db")
    dreamer.change(1, text="plum")
    command("restore", without)
    command("restore", with_it)
    assert (dreamer.read(OWNER), dreamer.read(CODING)) == (["secret walnut"], [])


@pytest.mark.parametrize(("searchable", "still_open"), [(Kind.searchable, ["open walnut"]), (false(), [])])
def test_a_repair_hides_it_again_and_hides_all_that_no_index_vouches_for(dreamer, folder, searchable, still_open):
    dreamer.kind.searchable = searchable
    dreamer.add("secret walnut")
    dreamer.add("open walnut")
    snapshot(dreamer.home)
    dreamer.change(1, restricted=True)
    dreamer.home.close()
    spoil(folder / "recall.db", "dreams")
    command("repair")
    rows = sql(folder / "recall.db", "SELECT text, restricted FROM dreams")
    assert len(rows) == 2 and [text for text, restricted in rows if not restricted] == still_open


def test_a_swapped_file_brings_its_own_restricted_and_hides_what_it_hid(three, folder, tmp_path):
    other = shutil.copy(snapshot(three.home), tmp_path / "other.db")
    sql(other, "UPDATE dreams SET restricted = 1 WHERE id = 1")
    sql(other, "UPDATE dreams SET text = 'reworded there' WHERE id = 3")
    other.replace(folder / "recall.db")
    merge.merge_incoming(three.home)
    assert "Dreams that are restricted there" in merge.notice(three.home, OWNER)
    assert (three.read(CODING), three.read(ORCHARD)) == ([], ["shared walnut"])
    assert three.read(OWNER)[3:] == ["reworded there"]


@pytest.mark.parametrize(
    "declared",
    [
        {"table": table("without_uid")},
        {"table": table("reusing_ids", uid(), sqlite_autoincrement=False)},
        {"parts": [table("part_with_readers")]},
        {"history": table("history_without_versions")},
    ],
)
def test_a_kind_that_a_restore_could_not_hide_cannot_be_declared(declared):
    with pytest.raises(TypeError, match="could not hide"):
        type("Forgetful", (Dreams,), declared)()


@pytest.mark.parametrize(
    "declared",
    [
        {"table": table("linked", uid(), Column("entry_id", ForeignKey("entries.id")))},
        {"parts": [Table("aliases", MetaData(), Column("name", Text))]},
    ],
)
def test_no_export_is_derived_that_would_lose_a_link_or_a_part(declared):
    with pytest.raises(TypeError, match="not the whole record"):
        type("Linked", (Dreams,), declared)().lines.keys()


NO_RECORDS = {
    "They let callers in, and a restore carries them over.": (
        "settings scopes api_keys oauth_clients oauth_grants oauth_tokens web_sessions grocery_codes grocery_checkouts"
        " upload_links"
    ),
    "They keep track of work, and hold nothing that a person wrote.": (
        "activity imports import_changes tombstones health_syncs memory_scans agent_sessions transcript_files"
    ),
    "They tell which forms were acted on, and go back with the records when a backup is restored.": "receipts",
}


def test_every_table_belongs_to_one_kind_or_has_a_reason():
    declared = [each for kind in records.KINDS for each in (kind.table, kind.history, *kind.parts, *kind.derived)]
    names = [each.name for each in declared if each is not None] + " ".join(NO_RECORDS.values()).split()
    assert sorted(names) == sorted(metadata.tables)


def test_no_two_kinds_share_a_name_a_line_or_an_undoer():
    for named in (lambda kind: [kind.name], lambda kind: kind.lines, lambda kind: kind.undoers()):
        names = [name for kind in records.KINDS for name in named(kind)]
        assert len(names) == len(set(names))


def test_only_these_go_without_lines_of_their_own_or_tombstones():
    assert [kind.noun for kind in records.KINDS if not kind.lines] == ["review item"]
    untracked = {kind.table.name for kind in records.KINDS if kind.key is None}
    assert untracked == {"health_days", "health_forecasts", "grocery_deliveries"}
