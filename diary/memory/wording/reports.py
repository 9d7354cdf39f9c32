"""Longer answers as lines of text, which the tool and the command share."""

from datetime import datetime

from diary.memory.finding import Detail
from diary.memory.repos import Scanned
from diary.memory.upkeep.quality import Quality
from diary.words import counted, minute, one_line

MOST_EVENTS, MOST_LINKS = 20, 20


def detail(found: Detail, now: datetime) -> list[str]:
    """What follows a memory's text: its marks, links and history."""
    memory = found.memory
    marks = [*memory.marks(), f"confidence {memory.confidence:.2f}", f"from {one_line(memory.source, 40)}"]
    lines = [f"({'; '.join(marks)})"]
    for link in found.links[-MOST_LINKS:]:
        other = f'#{link.other.id} "{one_line(link.other.text, 80)}"'
        lines.append(f"Link: this {link.relation} {other}" if link.outward else f"Link: {other} {link.relation} this")
    told, revision = [], 0
    for event in found.history:
        parts = [one_line(event.text, 160)] if event.text else []
        for name, value in (event.before or {}).items():
            revision += name == "text"
            was = ", ".join(value) if isinstance(value, list) else "none" if value is None else str(value)
            if name == "text":
                parts.append(f'revision {revision} was "{one_line(was, 120)}"')
            elif name not in ("trashed_at", "source", "destructive"):
                parts.append(f"{name} was {one_line(was, 60) or 'empty'}")
        session = f" in session {one_line(event.session, 40)}" if event.session else ""
        what = one_line(f"{event.kind}{session}{': ' * bool(parts)}{'; '.join(parts)}", 260)
        told.append(f"{minute(event.at.astimezone(now.tzinfo))} {what}")
    cut = f" (the last {MOST_EVENTS} of {len(told)}; an export has all)" * (len(told) > MOST_EVENTS)
    return [*lines, f"History{cut}:", *told[-MOST_EVENTS:]] if told else lines


def quality(found: Quality) -> list[str]:
    score = "none yet" if found.score is None else f"{found.score:.2f} of 1"
    return [
        f"Workspace: {found.workspace or 'global'}",
        f"Stage: {found.stage.name} (a candidate applies once {found.stage.sessions} agent sessions state it)",
        f"Score: {score}",
        f"Memories: {', '.join(f'{count} {status}' for status, count in found.statuses.items())}",
        f"Active rules by source: {', '.join(f'{count} {name}' for name, count in found.sources.items()) or 'none'}",
        f"Unconfirmed: {found.unconfirmed_count or 'none'}",
        *(f'- #{rule.id} "{one_line(rule.text, 120)}" ({rule.source})' for rule in found.unconfirmed),
        f"Outcomes: {', '.join(f'{count} {name}' for name, count in found.outcomes.items())}",
        f"Contradictions: {len(found.contradictions) or 'none'}",
        *(
            f'- #{a.id} "{one_line(a.text, 120)}" against #{b.id} "{one_line(b.text, 120)}"'
            for a, b in found.contradictions
        ),
    ]


def scanned(found: Scanned, workspace: str | None) -> list[str]:
    counts = f"{counted(len(found.current), 'finding')}, {len(found.added)} new, {len(found.outdated)} outdated"
    lines = [f"Scanned {workspace}: {counts}.", *(one_line(line, 300) for line in found.skipped)]
    for memory in found.current:
        lines.append(f"#{memory.id} {one_line(memory.text, 200)}" + f" ({memory.state})" * (memory.state != "active"))
    return lines
