"""Puts Recall into one of an agent's files, or takes it out. A file that cannot be used stops nothing else."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Literal

from diary.access.gate import sha256
from diary.agents.setup import sections
from diary.agents.setup.catalog import DESKTOP, Place
from diary.agents.setup.documents import Document, Syntax, Unusable, parse, rewritten
from diary.agents.setup.launch import Launch
from diary.agents.setup.manifest import Manifest, Record, back_up, original
from diary.files import make_private

State = Literal["added", "updated", "removed", "unchanged", "absent", "kept", "refused"]


@dataclass(frozen=True)
class Outcome:
    place: Place
    state: State
    """`kept` is for a server entry of the owner's own."""
    problem: str | None = None

    @property
    def wired(self) -> bool:
        """Whether the file has setup's server entry."""
        return self.place.part == "server" and self.state in ("added", "updated", "unchanged")


@dataclass(frozen=True)
class Wiring:
    launch: Launch
    manifest: Manifest
    dry_run: bool = False
    secret_hook: bool | None = None
    """None leaves that hook as it is, for when the server cannot be asked about the secret."""
    replace: bool = False
    has_desktop_key: bool = False

    def install(self, place: Place) -> Outcome:
        # With the agents' key, what the owner writes there would be open to them.
        keyless = place.agent == DESKTOP and self.launch.remote and not self.has_desktop_key
        return _attempt(self._withdraw if keyless else self._install, place)

    def uninstall(self, places: list[Place]) -> list[Outcome]:
        return [_attempt(self._uninstall, place) for place in places]

    def remove_secret_hooks(self) -> list[Outcome]:
        """Remove the secret hook from every file of setup's, in projects too. Returns the files that had one."""
        hooks = [place for place in self.manifest.places if (place.agent, place.part) == ("claude-code", "hooks")]
        outcomes = [_attempt(self._remove_secret_hook, place) for place in hooks]
        return [each for each in outcomes if each.state == "updated"]

    def _remove_secret_hook(self, place: Place) -> State:
        old = Document.read(place.path)
        new = old.with_text(rewritten(old.text, "json", sections.without_secret_hook(place, parse(old.text, "json"))))
        if new == old:
            return "unchanged"
        if not self.dry_run:
            self._save(place, old, new, None)
        return "updated"

    def _install(self, place: Place) -> State:
        old, syntax, replaced = Document.read(place.path), _syntax(place), None
        if place.part == "rules":
            text = sections.with_rules(place, old.text)
        elif place.part == "hooks":
            data = sections.with_handlers(place, parse(old.text, syntax), self.launch, secret_hook=self.secret_hook)
            text = rewritten(old.text, syntax, data)
        else:
            data = parse(old.text, syntax)
            if (found := sections.entry(place, data)) is not None and not sections.is_ours(found):
                if not self.replace:
                    return "kept"
                replaced = found
            text = rewritten(old.text, syntax, sections.with_server(place, data, self.launch))
        new = old.with_text(text)
        if not self.dry_run:
            self._save(place, old, new, replaced)
            if self.launch.remote and self.launch.remote.key in new.text:
                make_private(place.path)
        return "unchanged" if new == old else "updated" if _holds_ours(place, old) else "added"

    def _save(self, place: Place, old: Document, new: Document, replaced: object) -> None:
        record, sharing = self.manifest.find(place), self.manifest.sharing(place)
        if new != old:
            backup = self._back_up(place, old)
            folders = list(takewhile(lambda folder: not folder.exists(), place.path.resolve().parents))
            new.save(place.path, 0o644 if place.project else 0o600)
            if record is None or old.raw is None:
                self._forget(place)
                written = None if _holds_ours(place, old) else _digest(old)
                record = Record(place=place, backup=backup, folders=folders, written=written)
                self.manifest.records.append(record)
            record.written = _digest(new) if record.written == _digest(old) else None
            record.replaced = record.replaced if replaced is None else replaced
        elif record is None:
            self.manifest.records.append(
                sharing[0].model_copy(update={"place": place}) if sharing else Record(place=place)
            )

    def _withdraw(self, place: Place) -> State:
        """Uninstall, but keep the place in the manifest, so that going back to a local diary installs there again."""
        state = self._uninstall(place)
        self.manifest.records.append(Record(place=place))
        return state

    def _uninstall(self, place: Place) -> State:
        old, record = Document.read(place.path), self.manifest.find(place) or Record(place=place)
        before = original(self.launch.folder, record)
        as_written = record.written == _digest(old)
        if self.manifest.sharing(place):
            new = old
        elif before and as_written:
            new = before
        else:
            new = _without_ours(place, old, before or Document(""), record.replaced)
        if not self.dry_run:
            if new != old and old.raw is not None:
                if not as_written:
                    self._back_up(place, old)
                new.save(place.path, 0o600)
            for folder in record.folders:
                self._remove_folder(folder, place)
        self._forget(place)
        return "absent" if new == old else "removed"

    def _back_up(self, place: Place, old: Document) -> str | None:
        return None if old.raw is None else back_up(self.launch.folder, f"{place.agent}-{place.path.name}", old.raw)

    def _remove_folder(self, folder: Path, place: Place) -> None:
        """Remove a folder that setup made, or leave that to the records of the other files in it."""
        with suppress(OSError):
            folder.rmdir()
        for record in self.manifest.records:
            if record.place != place and folder in record.place.path.resolve().parents:
                record.folders.append(folder)

    def _forget(self, place: Place) -> None:
        self.manifest.records = [record for record in self.manifest.records if record.place != place]


def programs(place: Place, document: Document) -> list[str]:
    """Return the programs that Recall's entries in a file start."""
    if place.part == "rules":
        return []
    data = parse(document.text, _syntax(place))
    if place.part == "hooks":
        return sections.programs(place, data)
    found = sections.entry(place, data)
    return [str(sections.command(found)[0])] if sections.is_ours(found) and "command" in found else []


def _holds_ours(place: Place, document: Document) -> bool:
    if place.part == "rules":
        return sections.without_rules(document.text) != document.text
    if place.part == "hooks":
        return bool(programs(place, document))
    return sections.is_ours(sections.entry(place, parse(document.text, _syntax(place))))


def _without_ours(place: Place, old: Document, before: Document, replaced: object) -> Document:
    if not _holds_ours(place, old):
        return old
    syntax = _syntax(place)
    if place.part == "rules":
        text = sections.without_rules(old.text)
    else:
        data, first = parse(old.text, syntax), parse(before.text, syntax)
        if place.part == "hooks":
            text = rewritten(old.text, syntax, sections.without_handlers(place, data, first))
        else:
            text = rewritten(old.text, syntax, sections.without_server(place, data, first, replaced))
    return Document(None) if before.raw is None and text.strip() in ("", "{}") else old.with_text(text)


def _attempt(change: Callable[[Place], State], place: Place) -> Outcome:
    try:
        return Outcome(place, change(place))
    except Unusable as error:
        return Outcome(place, "refused", f"{place.path} {error}, and was left untouched.")
    except OSError as error:
        return Outcome(place, "refused", f"{place.path} cannot be used ({error.strerror}), and was left untouched.")


def _syntax(place: Place) -> Syntax:
    return "toml" if place.path.suffix == ".toml" else "jsonc" if place.agent == "opencode" else "json"


def _digest(document: Document) -> str:
    return "none" if document.raw is None else sha256(document.raw)
