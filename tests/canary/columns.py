"""Finds the columns that can hold words, and which of them the planted diary has left without a mark."""

from fnmatch import fnmatchcase

from diary.store.tables import Instant, metadata
from tests.canary import world

# Patterns over `table.column`, by the reason why they hold nothing private.
NOT_PRIVATE = {
    "It names an audience.": "*.*scope scopes.name api_keys.level web_sessions.*level upload_links.level",
    "It is one of Recall's own few words.": (
        "alembic_version.version_num entries.source day_notes.kind health_logs.kind health_logs.source "
        "health_forecasts.level health_syncs.service memories.status memories.type memories.source memory_events.kind "
        "memory_links.relation grocery_checkouts.role import_changes.kind oauth_grants.audience oauth_tokens.kind "
        "web_sessions.way transcript_items.kind transcript_items.status transcript_messages.speaker "
        "transcript_messages.tests transcript_sessions.reason tombstones.kind tombstones.state "
        "attachments.sniffed upload_links.client web_sessions.device"
    ),
    "It is a hash.": (
        "*.*_hash entries.import_key attachments.sha256 grocery_codes.authenticator oauth_grants.code_challenge "
        "*.fingerprint transcript_files.path transcript_files.mark"
    ),
    "It holds ids, numbers or times, which show only with a row that has a mark.": (
        "*.uid health_logs.attack health_logs.time agenda_items.time agenda_items.repeat agenda_items.marks "
        "agent_sessions.shown import_changes.change oauth_clients.id "
        "oauth_grants.client_id transcript_items.memory_uid transcript_messages.turn transcript_files.stamp "
        "facts.since facts.until "
        "tombstones.key"
    ),
    "Recall words it from figures. The sweeps compare replies with and without its rows.": "health_forecasts.reasons",
    "It is derived from marked text, for searching.": "search_*.* memory_cues.cue",
    "It holds flags, seeds and the folders to read, and no caller's words.": "settings.key settings.value",
    "No caller's words get into it, as test_activity.py shows.": " ".join(
        f"activity.{name}" for name in "door client level session name action outcome fold changed read".split()
    ),
}


def textual(scene):
    """From the database itself, so that it has what only a migration knows of."""
    for table, columns in scene.columns.items():
        declared = metadata.tables[table].c if table in metadata.tables else {}
        for name, kind in columns.items():
            is_time = name in declared and isinstance(declared[name].type, Instant)
            if not (is_time or kind in ("INTEGER", "FLOAT", "REAL", "BOOLEAN", "DATE") or table.startswith("sqlite_")):
                yield f"{table}.{name}"


def patterns():
    return " ".join(NOT_PRIVATE.values()).split()


def check(scene):
    def has_mark(column):
        table, name = column.split(".")
        return world.marks(str(scene.select(f'SELECT "{name}" FROM {table}')))

    private = (column for column in textual(scene) if not any(fnmatchcase(column, one) for one in patterns()))
    bare = [column for column in private if not has_mark(column)]
    assert not bare, (
        f"No mark is in {', '.join(bare)}, so no sweep could see it leak. Plant one in "
        "tests/canary/planting.py, or say in NOT_PRIVATE in tests/canary/columns.py why it holds nothing private."
    )
