"""Runs a command under a memory cap, in a fork of a process that has made its imports, and times it."""

import gc
import importlib
import os
import pkgutil
import resource
import signal
import sys
import tempfile
import time
import traceback
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

MEMORY_BYTES = 400_000_000
# These two only stop a command that no longer refuses.
FILE_BYTES, PATIENCE = 1_100_000_000, 600


@dataclass(frozen=True)
class Reply:
    accepted: bool
    words: str
    seconds: float
    cpu_seconds: float


@dataclass(frozen=True)
class Stream:
    """`size` bytes in all, which are made as they are sent."""

    size: int = 0
    head: bytes = b""
    tail: bytes = b""
    filler: bytes = b"x"

    def chunks(self) -> Iterator[bytes]:
        yield self.head
        block = self.filler * (2**16 // len(self.filler))
        for left in range(self.size - len(self.head) - len(self.tail), 0, -len(block)):
            yield block[:left]
        yield self.tail


def warm_up(env: dict[str, str], folder: str) -> None:
    os.environ.clear()
    os.environ.update(env)
    os.chdir(folder)
    for package in ("diary", "integrations"):
        for module in pkgutil.walk_packages(importlib.import_module(package).__path__, f"{package}."):
            if not module.name.startswith(
                ("diary.server", "diary.web", "diary.store.migrations", "diary.agents.setup")
            ):
                importlib.import_module(module.name)
    gc.freeze()


def run(arguments: Sequence[str], stdin: Stream, capped: bool) -> Reply:
    with tempfile.TemporaryFile() as output:
        (reading, writing), began = os.pipe(), time.monotonic()
        if not (pid := os.fork()):
            os.close(writing)
            os._exit(_main(arguments, (reading, output.fileno(), output.fileno()), capped))
        os.close(reading)
        with suppress(BrokenPipeError), os.fdopen(writing, "wb") as pipe:
            pipe.writelines(stdin.chunks())
        _, status, usage = os.wait4(pid, 0)
        seconds = time.monotonic() - began
        output.seek(0)
        return Reply(not status, output.read().decode(errors="replace"), seconds, usage.ru_utime + usage.ru_stime)


def _main(arguments: Sequence[str], descriptors: Sequence[int], capped: bool) -> int:
    from diary.__main__ import main

    for number, descriptor in enumerate(descriptors):
        os.dup2(descriptor, number)
    sys.stdin, sys.argv = os.fdopen(0), ["recall", *arguments]
    if capped:
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    resource.setrlimit(resource.RLIMIT_FSIZE, (FILE_BYTES, FILE_BYTES))
    signal.alarm(PATIENCE)
    try:
        main()
    except SystemExit as ending:
        return int(bool(ending.code))
    except BaseException:
        traceback.print_exc()
        return 1
    finally:
        sys.stdout.flush()
    return 0
