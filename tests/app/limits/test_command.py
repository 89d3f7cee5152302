"""The real command at the default limits, under a memory cap. With -s, each test prints its seconds and peak."""

import json
import re
import subprocess
import sys
import time
from dataclasses import dataclass

import pytest

from engine import registry
from engine.errors import ParamError
from engine.params import validated
from tests.app.limits import oversized
from tests.app.limits.oversized import MB, SHEET, TEXTS
from tests.serving import TAILWISE

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="memory is capped and measured in Linux's way")

REFUSAL_BYTES = 600 * MB
# A process of its own, since a child's peak starts from its parent's. The cap counts idle threads' stacks too.
CAPPED = """
import resource, subprocess, sys
resource.setrlimit(resource.RLIMIT_DATA, (4 * 10**9,) * 2)
try:
    status = subprocess.run(sys.argv[2:], stdout=subprocess.DEVNULL, timeout=float(sys.argv[1])).returncode
except subprocess.TimeoutExpired:
    status = "stopped"
print(status, 1024 * resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


@dataclass
class Ended:
    status: str
    message: str
    peak: int


@pytest.fixture
def capped(request):
    def run(*arguments, seconds=300):
        start = time.monotonic()
        done = subprocess.run(
            [sys.executable, "-c", CAPPED, str(seconds), TAILWISE, *map(str, arguments)], capture_output=True, text=True
        )
        status, peak = done.stdout.split()
        print(f"\n{request.node.name}: {time.monotonic() - start:.1f} s, peak {int(peak) / MB:.0f} MB")
        return Ended(status, done.stderr, int(peak))

    return run


@pytest.fixture
def file(tmp_path):
    yield tmp_path / "large"
    (tmp_path / "large").unlink(missing_ok=True)


def assert_refused(ended, words):
    assert ended.status == "2", ended.message
    assert re.search(words, ended.message), ended.message
    assert len(ended.message) < 1000
    assert ended.peak < REFUSAL_BYTES


@pytest.mark.long
@pytest.mark.parametrize(("write", "words"), oversized.TABLES)
def test_a_table_past_a_limit_is_refused(capped, file, write, words):
    write(file)

    assert_refused(capped("run", "survival", "--data", file), words)


@pytest.mark.parametrize(("write", "words"), oversized.MODELS)
def test_a_model_past_a_limit_is_refused(capped, file, write, words):
    write(file)

    assert_refused(capped("run", "capital", "--data", file), words)


@pytest.mark.parametrize(("write", "words"), oversized.PACKS)
def test_a_pack_past_the_limit_is_refused(capped, file, write, words):
    write(file)

    assert_refused(capped("replay", file), words)


@pytest.mark.long
@pytest.mark.parametrize(
    ("edit", "words"),
    [
        ((SHEET, b"A1:B2", b"A1:XFD1048576"), "has no column for"),
        ((TEXTS, b'uniqueCount="4"', b'uniqueCount="4000000000"'), "damaged"),
    ],
    ids=["dimension", "shared texts"],
)
def test_a_size_that_a_workbook_only_states_is_never_set_aside(capped, file, edit, words):
    oversized.edited_workbook(file, edit)

    assert_refused(capped("run", "survival", "--data", file), words)


@pytest.mark.parametrize("study", [study for study in registry.studies() if "trials" in study.params.model_fields])
def test_no_study_takes_over_a_billion_trials(study):
    with pytest.raises(ParamError, match=r"trials: it must be less than or equal to 10+\."):
        validated(study.params, {"trials": 10**9 + 1})


@pytest.mark.long
def test_too_many_trials_are_refused(capped):
    assert_refused(capped("run", "ersatz", "--set", "trials=1000000001"), "trials.*1000000000")


@pytest.mark.long
@pytest.mark.parametrize(
    ("study", "params", "trials"),
    [
        ("ersatz", {}, 1_000_000),
        ("robustness", {"methods": ["lognormal_mle"]}, 50_000),
        ("projection", {}, 300_000),
        ("cohort-test", {}, 500),
        ("copula-test", {}, 1000),
    ],
)
def test_memory_does_not_grow_with_trials(capped, study, params, trials):
    few, many = (capped("run", study, "--params", json.dumps(params | {"trials": n})) for n in (trials, 20 * trials))

    assert (few.status, many.status) == ("0", "0")
    assert many.peak < few.peak + 100 * MB


@pytest.mark.long
@pytest.mark.parametrize(
    ("study", "params"),
    [
        ("ersatz", {"history": 10_000}),
        ("robustness", {"histories": list(range(9989, 10_001))}),
        ("projection", {"histories": list(range(981, 1001)), "horizons": list(range(1, 101))}),
        ("cohort-test", {"min_age": 0, "max_age": 110, "years": 100}),
        ("copula-test", {"months": 100_000, "holdout": 10_000}),
    ],
)
def test_a_billion_of_the_largest_trials_start_in_little_memory(capped, study, params):
    ended = capped("run", study, "--params", json.dumps(params | {"trials": 10**9}), seconds=10)

    assert ended.status == "stopped", ended.message
    assert ended.peak < 2000 * MB
