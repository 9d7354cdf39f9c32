"""An import from the pages: uploaded files that wait for the owner's word, and the thread that reads them."""

import logging
import os
import secrets
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import timedelta
from threading import Lock, Thread, Timer
from typing import IO, Literal

from diary.access.caller import Caller
from diary.errors import BadInput, RecallError
from diary.home import Home
from diary.imports import pipeline
from diary.journal.uploads import Upload
from diary.kinds.import_run import Report, Run
from diary.words import counted
from integrations.formats import plain_csv, source
from integrations.formats.records import Options
from integrations.formats.source import DEFAULT_ENCODING, FormatError, Question

log = logging.getLogger(__name__)

KEPT_FOR = timedelta(hours=1)
# A small file is done within this, and needs no page of progress.
_WAIT_SECONDS = 2

State = Literal["previewing", "previewed", "importing", "imported", "dropped"]


@dataclass(frozen=True)
class Choices:
    """What the flags of `recall import` say."""

    encoding: str = DEFAULT_ENCODING
    day_first: bool | None = None
    decimal_comma: bool | None = None
    intimate: bool = False
    columns: Sequence[str] = ()


class Staged:
    """Holds the files open. They have no name on disk, so nothing is left of them once it closes them or dies."""

    def __init__(self, home: Home, caller: Caller, uploads: Sequence[Upload]) -> None:
        caller.require_privilege("import")
        if not uploads:
            raise BadInput("Choose a file to import.")
        names = [upload.name or "file" for upload in uploads]
        if len(set(names)) < len(names):
            raise BadInput("Two of the files have the same name. Zip their folder, and choose the zip.")
        self.name = names[0] if len(names) == 1 else counted(len(names), "file")
        self.state: State = "previewed"
        self.key = ""
        """Names one preview, so that a stale page cannot confirm another."""
        self.choices, self.report, self.problem, self.size, self.read = Choices(), Report(), "", 0, 0
        self._home, self._caller, self._lock, self._open = home, caller, Lock(), ExitStack()
        self._files = {name: self._kept(upload.file) for name, upload in zip(names, uploads, strict=True)}
        self._expiry: Timer | None = None

    @property
    def busy(self) -> bool:
        return self.state in ("previewing", "importing")

    def preview(self, choices: Choices) -> None:
        """Read the files as a dry run."""
        self._start("previewing", choices, self.key)

    def confirm(self, key: str) -> None:
        """Import the files as the preview of this `key` read them."""
        self._start("importing", self.choices, key)

    def drop(self) -> None:
        """Let go of the files, and of what the report quotes from them."""
        with self._lock:
            if self.busy:
                raise BadInput("The files are being read. Try again when that has ended.")
            self._stop_expiry()
            self._open.close()
            self.state, self.report = "dropped", Report()

    def _kept(self, file: IO[bytes]) -> IO[bytes]:
        """Keep a form's temporary file beyond its request, without copying it."""
        number = file.fileno()
        file.flush()
        return self._open.enter_context(os.fdopen(os.dup(number), "rb"))

    def _start(self, state: State, choices: Choices, key: str) -> None:
        with self._lock:
            if self.state != "previewed" or key != self.key:
                raise BadInput("That preview is no longer the current one.")
            self._stop_expiry()
            self.state, self.choices, self.problem, self.read = state, choices, "", 0
            self.key = secrets.token_hex(8)
        thread = Thread(target=self._work, args=[state == "previewing"], name="recall-import", daemon=True)
        thread.start()
        thread.join(_WAIT_SECONDS)

    def _work(self, dry: bool) -> None:
        try:
            self._bring_in(dry)
        except (RecallError, FormatError, Question) as error:
            self.problem = str(error)
        except Exception:
            log.exception("An import failed.")
            self.problem = "The import failed. Recall's log says why."
        with self._lock:
            if not dry:
                self._open.close()
            self.state = "previewed" if dry else "imported"
            self._expiry = Timer(KEPT_FOR.total_seconds(), self.drop)
            self._expiry.daemon = True
            self._expiry.start()

    def _bring_in(self, dry: bool) -> None:
        home, chosen = self._home, self.choices
        run = Run(home, self._caller, self.name, dry=dry, scope=None, restricted=None)
        self.report, columns = run.report, dict(map(plain_csv.column_choice, chosen.columns))
        options = Options(
            home.home_zone(), chosen.day_first, chosen.decimal_comma, intimate=chosen.intimate, columns=columns
        )
        with source.uploaded(self._files, chosen.encoding) as files:
            self.size, files.advance = sum(member.size for member in files.members), self._advance
            pipeline.bring_in(run, files, options)
        if not dry:
            home.search.after_write()

    def _advance(self, size: int) -> None:
        self.read += size

    def _stop_expiry(self) -> None:
        if self._expiry:
            self._expiry.cancel()
