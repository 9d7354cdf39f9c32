"""Long runs of one character or token, set into valid input, which is where a pattern or a loop turns quadratic."""

import re
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from random import Random

from diary import limits
from diary.errors import RecallError
from tests.fuzz import parsers, readers, sample_files, samples
from tests.fuzz.bench import Bench

HANG_SECONDS = 20
FIRST_CHARS, NOTICED_SECONDS = 12_000, 0.04
# Four times the input costs a linear reader four times as much, and a quadratic one sixteen times.
SUSPECT_GROWTH = 8
UNITS = [
    *" \n\t\"'`\\/*_#@&;:,.|=-!<>([{a1Aé中\u0301",
    *[
        "a ",
        "a\n",
        "a.",
        "a,",
        "a-",
        "1 ",
        "1.",
        "- ",
        "> ",
        "![",
        "[a](",
        "<a ",
        "</",
        "<!--",
        "/*",
        '"\\',
        "a=",
        "*a ",
        "\n ",
    ],
]


@dataclass(frozen=True)
class Reader:
    name: str
    take: Callable[[str], object]
    sample: str
    limit: int = limits.TEXT_BYTES
    refusal: type[Exception] | tuple[type[Exception], ...] = RecallError


@dataclass(frozen=True)
class Run:
    before: str
    unit: str
    after: str

    def text(self, size: int) -> str:
        room = size - len(f"{self.before}{self.after}".encode())
        return self.before + self.unit * (room // len(self.unit.encode())) + self.after

    def __str__(self) -> str:
        return f"{self.unit!r} repeated after {self.before[-30:]!r} and before {self.after[:15]!r}"


class _Hang(BaseException):
    """No handler of the product's takes it."""


def each_reader(bench: Bench) -> Iterator[Reader]:
    """All run in this thread, where a signal can stop them."""
    said = "\n".join(samples.PROMPTS)
    for target in parsers.text(bench):
        if target.sample:
            yield Reader(target.name, target.take, target.sample, target.limit, target.refusal)
    for words, sample, limit in (
        (["write"], samples.MARKDOWN, limits.TEXT_BYTES),
        (["search"], '"walnut cake" last March', limits.QUERY_CHARS),
        (["health", "show"], "sleep under 6 hours in March", limits.QUERY_CHARS),
        (["memory", "correct"], samples.PROMPTS[1], limits.TEXT_BYTES),
        (["memory", "compile"], said, limits.QUERY_CHARS),
    ):
        yield Reader(" ".join(["recall", *words]), partial(bench.command, *words, "--"), sample, limit)

    def one_of(take: Callable[[dict[str, object]], object], files: dict[str, object], name: str, text: str) -> object:
        return take(files | {name: text})

    for title, files in sample_files.EXPORTS.items():
        for name, content in files.items():
            take = partial(one_of, lambda files: readers.bring_in(bench, files, "--dry-run"), files, name)
            yield Reader(f"import of {title}, {name}", take, str(content))
    for name, content in sample_files.REPO.items():
        yield Reader(f"repo scan, {name}", partial(one_of, partial(parsers.scan_repo, bench), {}, name), str(content))
    yield Reader("transcripts", partial(readers.index, bench), str(readers.transcript(bench)))


def run_in(sample: str, chance: Random) -> Run:
    """At a random place, either the sample's own next tokens or one of the usual suspects."""
    tokens = re.findall(r"\w+|.", sample, re.DOTALL)
    at = chance.choice([0, *[chance.randrange(len(tokens))] * 4])
    unit = chance.choice(["".join(tokens[at : at + chance.randint(1, 4)]), chance.choice(UNITS)])
    return Run("".join(tokens[:at]), unit, chance.choice(["", *["".join(tokens[at:])] * 3]))


def seconds_at_limit(reader: Reader, run: Run, *, always: bool) -> float | None:
    """None if it is clear from shorter input that the cost does not outgrow it."""
    if not always and reader.limit > 4 * FIRST_CHARS:
        first = _seconds(reader, run.text(FIRST_CHARS))
        if first < NOTICED_SECONDS:
            return None
        if (second := _seconds(reader, run.text(4 * FIRST_CHARS))) >= HANG_SECONDS:
            return second
        if second < SUSPECT_GROWTH * first:
            return None
    return _seconds(reader, run.text(reader.limit))


def _seconds(reader: Reader, text: str) -> float:
    def stop(*_: object) -> None:
        raise _Hang

    signal.signal(signal.SIGPROF, stop)
    began = time.process_time()
    signal.setitimer(signal.ITIMER_PROF, HANG_SECONDS)
    try:
        with suppress(*(reader.refusal if isinstance(reader.refusal, tuple) else [reader.refusal])):
            reader.take(text)
    except _Hang:
        return HANG_SECONDS
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    return time.process_time() - began
