#!/usr/bin/env python3
"""`recall cycle` under the original's name. Run it with the Python that Recall is installed in."""

import sys

from diary.__main__ import main

sys.argv.insert(1, "cycle")
main()
