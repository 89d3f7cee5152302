import json
import os
import re
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import engine
from engine.ersatz.exceedance.what_if import what_if_trials
from engine.ersatz.own_methods import OwnMethod


def run(*methods, **params):
    return engine.run("ersatz", methods=list(methods), **{"trials": 1024, "charts": False} | params)


def plain(history, level):
    return sum(history) / len(history) * -np.log(1 - level)


def batched(histories, level):
    return histories.mean(axis=1) * -np.log(1 - level)


def either(histories, level):
    return histories.mean(axis=-1) * -np.log(1 - level)


@pytest.mark.parametrize("function", [plain, batched, either])
def test_a_function_gives_what_the_same_built_in_method_gives(function):
    result = run(function, "exp_plugin", es_confidence=0.99)
    name = function.__name__

    for table, column in (("results", "exceedance"), ("shortfall", "residual_es")):
        own, built_in = result.tables[table][column]
        assert own == pytest.approx(built_in, rel=1e-6)
    assert result.params["methods"] == result.tables["results"]["method"].to_list() == [name, "exp_plugin"]
    assert not result.finding(f"bias_{name}").tested
    assert json.loads(result.to_json())["versions"][f"method {name}"].startswith("source ")


def test_a_plain_function_that_misreads_a_batch_is_called_one_history_at_a_time():
    # On a batch, len is the number of histories: the shape is right and the figures wrong.
    result = run(lambda history, level: history.sum(axis=-1) / len(history) * -np.log(1 - level), "exp_plugin")

    assert np.ptp(result.tables["results"]["exceedance"].to_numpy()) < 1e-12


def test_histories_come_oldest_first():
    # Where losses all but repeat, the latest is beaten half the time and 1.5 times it hardly ever.
    reference = {"family": "lognormal", "rho": 0.999}
    result = run(lambda h, _: 1.5 * h[..., -1], lambda h, _: 1.5 * h[..., 0], reference=reference, history=100)
    latest, oldest = result.tables["results"]["exceedance"]

    assert latest < 1e-6 < 0.1 < oldest


def test_every_function_has_a_name_and_a_version_of_its_own():
    def scaled(by):
        return lambda history, level: by * either(history, level)

    def empirical(history, level, by=1):
        return by * history.max(axis=-1)

    given = OwnMethod(either, "House view", "2.1")
    result = run(scaled(1), scaled(2), empirical, partial(empirical, by=2), "empirical", given, charts=True)
    versions = [version for key, version in result.versions.items() if key.startswith("method ")]

    names = ["custom", "custom_2", "custom_empirical", "custom_empirical_2", "empirical", "House_view"]
    assert result.params["methods"] == names
    assert (len(set(versions)), versions[-1]) == (5, "2.1")
    assert run(scaled(1)).versions["method custom"] == versions[0]


def sorts_in_place(history, level):
    history.sort()
    return history[..., -1]


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (lambda h, p: 1 / 0, "raised ZeroDivisionError"),
        (lambda h, p: sys.exit(), "raised SystemExit"),
        (lambda h: 1, "raised TypeError"),
        (sorts_in_place, "tried to change its input"),
        (lambda h, p: h, "returned 10 numbers in place of 1"),
        (lambda h, p: "530", "returned '530' in place of numbers"),
        (lambda h, p: None, "returned None"),
        (lambda h, p: h.max(axis=-1) > 0, "in place of numbers"),
        (lambda h, p: np.nan, "no finite number"),
    ],
)
def test_a_faulty_function_is_named_with_its_fault(function, words):
    with pytest.raises(engine.InputError, match=f"The method ours cannot be used.*{words}"):
        run("exp_plugin", OwnMethod(function, "ours"))


def test_a_fit_that_sometimes_fails_is_counted():
    result = run(lambda h, p: np.where(h[..., 0] > h[..., 1], np.nan, either(h, p)))

    assert 400 < result.tables["results"]["failed_fits"][0] < 624


@pytest.mark.parametrize("method", ["os:getcwd", "lambda h, p: 1", {"function": "print"}, ["print"], 3, None])
def test_nothing_that_json_can_hold_is_taken_as_code(method):
    with pytest.raises(engine.InputError, match=r"methods: (there is no method|each method must be)"):
        run(method)


def test_a_slow_function_gets_fewer_histories_in_a_what_if():
    def slow(history, level):
        return sum(float(history.max()) for _ in range(100))

    assert what_if_trials({"methods": [slow]}) <= 256


def test_the_example_in_the_docs():
    page = (Path(__file__).parents[3] / "docs" / "own-methods.md").read_text(encoding="utf-8")
    scope = {}
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], scope)
    found = scope["result"].tables["results"].row(0, named=True)

    # k times the average of ten exponential losses is beaten with chance (1 + k/10)^-10.
    assert found["exceedance"] == pytest.approx((1 + 0.13 * np.log(200)) ** -10, abs=4.5 * found["exceedance_se"])
    assert scope["tested"].findings[0].id == "robust_loaded_mean"


INSTALLED = """
import json, sys, engine
from engine.ersatz.exceedance.params import ExceedanceParams
from engine.params import control_of

listed = dict(control_of(ExceedanceParams.model_fields["methods"]).labels)
imported = "firm" in sys.modules
try:
    engine.run("ersatz", methods=["broken"])
except engine.InputError as error:
    refusal = str(error)
result = engine.run("ersatz", methods=["house_view", "exp_plugin"], trials=1024)
again = engine.run("ersatz", **result.params).to_json() == result.to_json()
print(json.dumps([listed, imported, refusal, again, result.versions, result.tables["results"]["exceedance"].to_list()]))
"""


def test_an_installed_method_is_listed_and_run_beside_a_broken_one(tmp_path):
    (tmp_path / "firm.py").write_text("import math\ndef fit(h, p):\n    return h.mean(axis=-1) * -math.log(1 - p)\n")
    (tmp_path / "rotten.py").write_text("raise RuntimeError('no licence')\n")
    (record := tmp_path / "firm-3.2.dist-info").mkdir()
    (record / "METADATA").write_text("Metadata-Version: 2.1\nName: firm\nVersion: 3.2\n")
    points = "[tailwise.methods]\nhouse_view = firm:fit\nbroken = rotten:fit\nexp_plugin = rotten:fit\n"
    (record / "entry_points.txt").write_text(points)

    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", INSTALLED], env=environment, capture_output=True, check=True)
    listed, imported, refusal, again, versions, (own, built_in) = json.loads(done.stdout)

    assert (listed["house_view"], listed["exp_plugin"], imported, again) == ("House view", "Plug-in", False, True)
    assert "broken (firm 3.2) cannot be loaded: RuntimeError: no licence" in refusal
    assert versions["method house_view"] == "firm 3.2"
    assert own == pytest.approx(built_in)
