"""`python -m tests.benchmarks [NAME ...]` prints the named benchmarks, or all of them, as Markdown tables.

`interfaces STUDY ...` times only those studies.
"""

import sys
from importlib import import_module
from pathlib import Path

from tests.benchmarks.timing import Comparison


def report(names):
    every = {path.stem for path in Path(__file__).parent.glob("[a-z]*.py")} - {"interfaces", "timing", "workloads"}
    if not names or names[0] == "interfaces":
        yield from import_module("tests.benchmarks.interfaces").report(names[1:])
        names = [] if names else sorted(every)
    for name in names:
        yield f"\n### {name}\n\n{Comparison.HEAD}"
        yield from import_module(f"tests.benchmarks.{name}").comparisons()


if __name__ == "__main__":
    for line in report(sys.argv[1:]):
        print(line, flush=True)
