"""One index over documents of any kind, searched by keyword and by meaning."""

import os

# Our matrix products are tiny. Threads for them cost more than they save, and spin on after each one.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
