"""Everything as JSON Lines, with attachments. Importing it into an empty home gives the same data."""

import json
from collections.abc import Iterator
from pathlib import PurePosixPath

from diary import records
from diary.kinds import lines
from diary.kinds.kind import View
from diary.transfer.exports.destination import Destination

# JSON allows these as they are, but many programs end a line at them.
_LINE_ENDS = {ord(end): f"\\u{ord(end):04x}" for end in "\x85\u2028\u2029"}


def write(view: View, to: Destination) -> None:
    def texts() -> Iterator[str]:
        yield json.dumps(lines.HEADER) + "\n"
        for line in (line for kind in records.KINDS if kind.lines for line in kind.export(view)):
            to.counts[line["type"]] += 1
            text = json.dumps(line, ensure_ascii=False, default=lambda moment: moment.isoformat())
            yield (text if text.isascii() else text.translate(_LINE_ENDS)) + "\n"

    to.write(lines.FILE, texts())
    for sha256, (path, name) in view.files.items():
        ending = PurePosixPath(name).suffix.lower()
        to.copy(f"{lines.FILES}/{sha256}{ending if ending[1:].isalnum() and len(ending) < 10 else ''}", path, name)
