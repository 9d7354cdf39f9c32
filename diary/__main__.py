"""The entry point. It imports nothing heavy until it knows what is asked."""

import gc
import os


def main() -> None:
    os.umask(0o077)
    # Importing makes many objects and no garbage. `cli.terminal.opened` turns collection on again.
    gc.disable()
    from diary.cli.app import run

    run()


if __name__ == "__main__":
    main()
