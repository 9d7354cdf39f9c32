"""Makes the book of one year and of ten, and prints the time and memory that each takes."""

import io
import os
import random
import subprocess
import sys
import tempfile
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path

from PIL import Image

from diary.access.caller import OWNER
from diary.journal import attachments, entries
from diary.startup import open_home

FIRST, DAYS, WORDS = date(2016, 1, 1), 3_653, 200
# More than a part of the book holds, so that none is set once and used twice.
DIFFERENT_PHOTOS = 60
VOCABULARY = "we walked to the river and talked about an extraordinary afternoon with her neighbour in a garden".split()


def photo() -> io.BytesIO:
    file = io.BytesIO()
    Image.effect_noise((400, 300), 30).resize((1600, 1200)).convert("RGB").save(file, "JPEG")
    file.seek(0)
    return file


def fill(folder: Path) -> None:
    """Write an entry a day, with a photo on every other one."""
    choose = random.Random(0).choices
    with closing(open_home(folder)) as home:
        kept = [attachments.keep(home, photo()) for _ in range(DIFFERENT_PHOTOS)]
        for number in range(DAYS):
            text, day = " ".join(choose(VOCABULARY, k=WORDS)), FIRST + timedelta(number)
            entry = entries.write(home, OWNER, text, source="benchmark", date=str(day))
            if number % 2:
                with home.db.write() as conn:
                    attachments.add(conn, entry.id, "photo.jpg", *kept[number // 2 % DIFFERENT_PHOTOS])


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        fill(Path(scratch, "home"))
        for until in ("2016", "2025"):
            book = Path(scratch, f"{until}.pdf")
            command = [Path(sys.executable).with_name("recall"), "export", book, "--until", until]
            process = subprocess.Popen(command, env=os.environ | {"RECALL_HOME": f"{scratch}/home"})
            used = os.wait4(process.pid, 0)[2]
            seconds, size = used.ru_utime + used.ru_stime, book.stat().st_size / 1e6
            print(f"{seconds:.0f} s of CPU, {used.ru_maxrss / 1024:.0f} MiB at most, {size:.0f} MB", flush=True)


if __name__ == "__main__":
    main()
