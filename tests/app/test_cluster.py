"""A real Dask cluster does the simulating, gives the numbers that threads give, and is sent no record."""

import json
import os
import pickle
from datetime import date, timedelta
from functools import partial
from typing import get_args

import numpy as np
import polars as pl
import pytest

import engine
from app import cluster as rules
from app.cluster import Cluster
from app.services import accounts
from app.services.access import operator
from engine import registry, runner
from engine.capital.copula_test.params import METHODS as COPULA_METHODS
from engine.ersatz import lilliefors
from engine.ersatz.loss_fit.examples import large_claims
from engine.ersatz.loss_fit.params import FamilyName
from engine.ersatz.methods import METHODS
from engine.memory import Memory
from engine.mortality.examples import annuity_extract
from engine.reserving.catalogue import TITLES
from engine.simulation import Chunk, Job, Remote, simulate
from tests.cluster import Dask
from tests.examples import example_data, example_result
from tests.serving import Server, command, ended, eventually

SIMULATE_NOTHING = {"survival", "mortality-timeline", "proxy"}
RESERVING = {"methods": [name for name in TITLES if name != "granular"], "loss_ratio": 0.7, "epochs": 20}
HEAVIER = [
    ("ersatz", {"methods": list(METHODS), "es_confidence": 0.99, "trials": 2000}),
    ("ersatz", {"reference": {"family": "student_t", "rho": 0.3}, "trials": 20_000}),
    ("ersatz", {"methods": [lambda history, level: 3 * level * history.max()], "trials": 2000}),
    ("loss-fit", {"families": list(get_args(FamilyName)), "methods": ["sequential"], "window": 15}),
    ("capital", {"copula": "t", "df": 4, "error_bound": 20, "trials": 300_000}),
    ("copula-test", {"methods": list(COPULA_METHODS), "family": "t", "df": 4, "trials": 150}),
    ("reserve", RESERVING | {"trials": 500, "tail": 1.05}),
    ("reserve", {"methods": ["mack", "bootstrap"], "last_n": 3}),
]


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    with Dask(tmp_path_factory.mktemp("dask")) as dask:
        dask.add_workers(2, nanny=True)
        yield dask


@pytest.fixture
def cluster(dask):
    cluster = Cluster(dask.address)
    yield cluster
    cluster.close()


@pytest.fixture
def compare(dask, cluster, monkeypatch):
    def compared(study, data, params):
        """How many tasks the cluster was given, once its result is seen to be that of threads."""
        before, documents = dask.tasks_ever(), []
        for job in (Job(cluster), Job()):
            monkeypatch.setattr(lilliefors, "_NULLS", Memory())
            documents.append(json.loads(runner.prepare(study, data, params).execute(job).to_json()))
        assert documents[0] == documents[1]
        return dask.tasks_ever() - before

    return compared


@pytest.mark.parametrize("study", registry.MODULES)
def test_every_study_gives_the_numbers_of_threads(study, compare):
    tasks = compare(study, example_data(study), example_result(study).params)

    assert (tasks == 0) == (study in SIMULATE_NOTHING)


@pytest.mark.parametrize(("study", "params"), HEAVIER)
def test_so_do_the_heavier_options(study, params, compare):
    assert compare(study, example_data(study), params)


@pytest.mark.long
def test_so_do_the_slow_reserving_methods_in_a_generated_world(compare):
    params = {"methods": ["bootstrap", "csr", "lasso", "neural"], "reference": "claims", "size": 6}

    assert compare("reserve-test", None, params | {"trials": 10, "draws": 100, "epochs": 20})


def test_so_does_the_price_of_a_copula(compare):
    params = example_result("dependence").params | {"trials": 200, "scr_trials": 50_000}

    assert compare("dependence", example_data("dependence") | example_data("capital"), params) > 2


def test_short_chunks_share_a_task_and_keep_their_streams(dask, cluster):
    before = dask.tasks_ever()

    draws = list(simulate(lambda chunk: chunk.rng().random(), [1] * 1000, seed=7, job=Job(cluster)))

    assert draws == [Chunk(7, index, 1).rng().random() for index in range(1000)]
    assert dask.tasks_ever() - before < 100


@pytest.mark.parametrize(
    ("seconds", "size", "chunks", "width", "expected"),
    [
        (2**-7, 100, 10**6, 4, 32),  # a quarter of a second
        (2**-7, 100, 10**6, 100, 256),  # two seconds, for a hundred threads
        (2**-7, 2**22, 10**6, 4, 4),  # 16 MB
        (2**-7, 100, 12, 4, 3),  # a share for each thread
        (60, 2**30, 10**6, 4, 1),
    ],
)
def test_a_task_is_bounded_by_time_memory_and_its_share(seconds, size, chunks, width, expected):
    assert rules.chunks_in_task(seconds, size, chunks, width) == expected


def test_a_large_kernel_is_sent_once(cluster, monkeypatch, recwarn):
    table, sent, submit = np.arange(2_000_000.0), [], cluster._submit

    def counted(function, *arguments):
        sent.extend(len(argument) for argument in arguments if isinstance(argument, bytes))
        return submit(function, *arguments)

    monkeypatch.setattr(cluster, "_submit", counted)
    kernel = partial(lambda values, chunk: values[chunk.index], table)

    assert list(simulate(kernel, [1] * 20, seed=1, job=Job(cluster))) == list(range(20))
    assert table.nbytes < sum(sent) < 1.1 * table.nbytes
    assert not recwarn


def test_workers_run_blas_on_one_thread(cluster):
    (setting,) = simulate(lambda _chunk: os.environ["OPENBLAS_NUM_THREADS"], [1], seed=1, job=Job(cluster))

    assert setting == "1"


def test_a_kernels_refusal_arrives_as_it_is(cluster):
    with pytest.raises(engine.InputError, match="The method custom cannot be used"):
        runner.prepare("ersatz", None, {"methods": [lambda _history, _level: "a word"]}).execute(Job(cluster))


class Listening(Remote):
    """Notes the size of all that would be sent."""

    def __init__(self):
        self.sizes = []

    def outcomes(self, kernel, chunks, _count):
        self.sizes.append(len(pickle.dumps(kernel)))
        yield from map(kernel, chunks)


def transactions(claims):
    rng = np.random.default_rng(1)
    accident, delay = rng.integers(0, 5 * 365, claims), rng.integers(0, 700, claims)
    start, end = date(2021, 1, 1), date(2025, 12, 31)
    rows = []
    for number, (day, wait) in enumerate(zip(accident.tolist(), delay.tolist(), strict=True)):
        happened, closed = start + timedelta(day), start + timedelta(day + wait)
        rows.append(
            (f"C{number}", happened, happened, min(closed, end), 100.0 + wait, closed if closed <= end else None)
        )
    names = ["claim_id", "accident_date", "report_date", "payment_date", "amount", "close_date"]
    return pl.DataFrame(rows, names, orient="row", infer_schema_length=None)


@pytest.mark.parametrize(
    ("study", "records", "params"),
    [
        ("graduation", annuity_extract, {"extract_date": "2025-12-31", "laws": ["gompertz"], "factors": []}),
        ("loss-fit", large_claims, {"window": 100, "families": ["lognormal"], "trials": 99}),
        ("reserve", transactions, {"methods": ["bootstrap", "ppcf", "granular"], "tail": 1, "trials": 200}),
    ],
)
def test_what_is_sent_does_not_grow_with_the_records(study, records, params):
    few, many = Listening(), Listening()

    for listening, count in ((few, 2000), (many, 4000)):
        runner.prepare(study, records(count), params | {"seed": count}).execute(Job(listening))

    assert few.sizes
    assert many.sizes == pytest.approx(few.sizes, abs=100)


def test_the_command_line_runs_and_replays_on_it(dask, analyst, cycle, signer, tmp_path):
    cycle.exceedance()
    (pack := tmp_path / "pack.zip").write_bytes(analyst(f"GET /packs/{cycle.sign(signer)['id']}/zip"))
    before = dask.tasks_ever()

    ran = command("run", "ersatz", "--json", TAILWISE_DASK_SCHEDULER=dask.address)
    between = dask.tasks_ever()
    replayed = command("replay", pack, "--data-dir", tmp_path, TAILWISE_DASK_SCHEDULER=dask.address)

    assert (json.loads(ran.stdout), ran.stderr) == (json.loads(engine.run("ersatz").to_json()), "")
    assert (replayed.returncode, replayed.stderr) == (0, "")
    assert before < between < dask.tasks_ever()


def test_a_server_sends_it_runs_but_not_what_ifs_and_cancelling_frees_it(dask, site, analyst):
    token, body = accounts.create_token(operator(site), "Analyst"), {"study": "ersatz", "params": {"trials": 50_000}}
    with Server(site.settings.home, TAILWISE_DASK_SCHEDULER=dask.address) as server:
        client, before = server.client(token), dask.tasks_ever()
        what_if = client.post("/api/what-if", json=body).json()
        assert dask.tasks_ever() == before

        run = ended(client, client.post("/api/runs", json=body).json()["id"])
        assert run["result"]["tables"] == what_if["tables"]
        assert dask.tasks_ever() > before

        eventually(lambda: not dask.tasks())
        endless = client.post("/api/runs", json=body | {"params": {"trials": 10**9, "history": 100}}).json()["id"]
        eventually(dask.tasks)
        client.post(f"/api/runs/{endless}/cancel").raise_for_status()
        eventually(lambda: not dask.tasks())
    assert "Traceback" not in server.log.read_text()
