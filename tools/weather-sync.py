#!/usr/bin/env python3
"""`recall weather` under the original's name. Run it with the Python that Recall is installed in."""

import sys

from diary.__main__ import main

if len(sys.argv) == 1 or sys.argv[1].startswith("--days"):
    sys.argv.insert(1, "sync")
sys.argv.insert(1, "weather")
main()
