"""All that is fed. A group takes a bench of its own, and yields its targets."""

from tests.fuzz import databases, doors, parsers, readers, replies, wires

GROUPS = {
    "tools": doors.tools,
    "pages": doors.pages,
    "routes": doors.routes,
    "hooks": doors.hook_events,
    "commands": doors.commands,
    "messages": wires.messages,
    "parsers": parsers.text,
    "formats": readers.formats,
    "imports": readers.imports,
    "own files": readers.own_files,
    "backups": databases.backups,
    "agents' files": readers.agent_files,
    "health services": replies.health_services,
    "the shop": replies.shop,
}
