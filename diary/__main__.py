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

        sys.exit(hooks.run(sys.argv[2], sys.argv[3:]))
    from diary.cli.app import run

    run()


if __name__ == "__main__":
    main()
