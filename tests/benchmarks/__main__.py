"""`python -m tests.benchmarks [NAME ...]` runs the named benchmarks, or all of them."""

import sys
from importlib import import_module
from pathlib import Path

if __name__ == "__main__":
    every = sorted(path.stem for path in Path(__file__).parent.glob("[a-z]*.py") if path.stem != "timing")
    for name in sys.argv[1:] or every:
        for comparison in import_module(f"tests.benchmarks.{name}").comparisons():
            print(comparison, flush=True)
