"""Runs the `recall` command in a fork of a process that has already made its imports, which take most of its time.

It is still a process of its own, with its own environment, streams and exit code.
"""

import gc
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

_CONTEXT = multiprocessing.get_context("forkserver")


def preload(*modules):
    """Have these imported too, besides what every command imports."""
    _CONTEXT.set_forkserver_preload(["pytest", "alembic.command", *modules, "diary.cli.app", __name__])


preload()


class _Fork(_CONTEXT.Process):
    def poll(self):
        return self.exitcode


@contextmanager
def started(command, env, streams, timeout):
    """`streams` are the paths of stdin, stdout and stderr. Afterwards it has `timeout` seconds to end."""
    process = _Fork(target=_main, args=(command, env, streams))
    process.start()
    try:
        yield process
    finally:
        process.join(timeout)
        if process.exitcode is None:
            process.kill()
            raise subprocess.TimeoutExpired(command, timeout)


def run(command, stdin, env, timeout):
    with tempfile.TemporaryDirectory() as scratch:
        streams = [Path(scratch, name) for name in ("stdin", "stdout", "stderr")]
        streams[0].write_bytes(stdin if isinstance(stdin, bytes) else stdin.encode())
        with started(command, env, streams, timeout) as process:
            pass
        return subprocess.CompletedProcess(command, process.exitcode, streams[1].read_text(), streams[2].read_text())


def _main(command, env, streams):
    from diary.__main__ import main

    gc.freeze()
    os.environ.clear()
    os.environ.update(env)
    time.tzset()
    for number, path in enumerate(streams):
        with path.open("ab" if number else "rb") as file:
            os.dup2(file.fileno(), number)
    sys.stdin, sys.argv = os.fdopen(0), command
    main()
