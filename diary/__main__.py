"""The entry point. It imports nothing heavy until it knows what is asked."""

import gc
import os
import sys


def main() -> None:
    os.umask(0o077)
    # Importing makes many objects and no garbage. `cli.terminal.opened` turns collection on again.
    gc.disable()
    if sys.argv[1:2] == ["hook"] and sys.argv[2:] and not {"-h", "--help"} & set(sys.argv):
        from diary.agents import hooks

        code = hooks.run(sys.argv[2], sys.argv[3:])
        if sys.argv[2] in hooks.SESSION_HOOKS:
            # They have flushed and closed what they opened, and the agent would wait for SQLAlchemy to be torn down.
            os._exit(code)
        sys.exit(code)
    if sys.argv[1:2] == ["--resident"] and len(sys.argv) == 4:
        _reside(int(sys.argv[2]), shared=sys.argv[3] == "shared")
    if sys.argv[1:2] in ([], ["serve"], ["search"], ["write"]):
        _try_the_resident(sys.argv[1:])
    from diary.cli.app import run

    run()


def _try_the_resident(arguments: list[str]) -> None:
    """Have the resident do the work, and exit. It returns if this process must do it."""
    from diary.resident import link

    if not link.is_wanted():
        return
    if arguments[:1] in ([], ["serve"]):
        from diary.resident import window

        window.serve(arguments)
    else:
        from diary.resident import command

        command.run(arguments)


def _reside(descriptor: int, *, shared: bool) -> None:
    # So that it is no window's child: some clients end their server's whole tree of processes.
    if os.fork():
        os._exit(0)
    from diary.resident import link

    install = link.install()
    from diary.cli.resident import reside

    reside(descriptor, install, shared=shared)


if __name__ == "__main__":
    main()
