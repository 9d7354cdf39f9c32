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
    from diary.cli.app import run

    run()


if __name__ == "__main__":
    main()
