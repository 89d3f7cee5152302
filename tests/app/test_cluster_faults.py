"""Whatever befalls a cluster, a run gives the right numbers or one clear error."""

import shutil
import signal
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

import engine
from app import cluster as rules
from app.cluster import TASKS_PER_THREAD, Cluster, ClusterError
from engine import runner
from engine.simulation import Job, simulate
from tests.cluster import Dask
from tests.serving import command, ended, eventually

PARAMS = {"trials": 1_000_000}


@pytest.fixture
def dask(tmp_path):
    with Dask(tmp_path) as dask:
        yield dask


@pytest.fixture
def nowhere():
    """A port of our own, on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"tcp://127.0.0.1:{held.getsockname()[1]}"


def only_message(done):
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1), done.stderr
    return done.stderr.strip()


def run_with_mishap(cluster, mishap, share=0.0, **params):
    """`mishap` happens once, when the run has passed `share`."""
    waiting = [mishap]

    def progress(done):
        if waiting and done > share:
            waiting.pop()()

    with closing(cluster):
        return runner.prepare("ersatz", None, PARAMS | params).execute(Job(cluster, progress))


@pytest.mark.parametrize("kills", [1, pytest.param(20, marks=pytest.mark.long)])
def test_a_worker_killed_in_mid_run_changes_no_number(dask, kills):
    expected, workers = engine.run("ersatz", **PARAMS).to_json(), dask.add_workers(1)

    for kill in range(kills):
        workers += dask.add_workers(1)
        victim = workers.pop(kill % 2)
        result = run_with_mishap(Cluster(dask.address), victim.kill, share=(kill + 0.5) / (kills + 1))

        assert victim.wait(10) == -signal.SIGKILL
        assert result.to_json() == expected


def test_a_large_kernel_outlives_the_worker_that_held_it(dask):
    (first,), ballast = dask.add_workers(1), bytes(10**6)
    with closing(Cluster(dask.address)) as cluster:
        outcomes = simulate(lambda chunk: len(ballast) + chunk.index, [1] * 10, seed=1, job=Job(cluster))
        assert next(outcomes) == 10**6
        first.kill()
        dask.add_workers(1)

        assert list(outcomes) == list(range(10**6 + 1, 10**6 + 10))


def test_the_window_widens_as_workers_join_and_stopping_empties_it(dask):
    dask.add_workers(1)
    with closing(Cluster(dask.address)) as cluster:
        outcomes = simulate(lambda _chunk: time.sleep(0.3), [1] * 10_000, seed=1, job=Job(cluster))
        next(outcomes)
        assert dask.tasks() <= TASKS_PER_THREAD + 1

        dask.add_workers(1, threads=15)
        eventually(lambda: next(outcomes) or dask.tasks() >= 16 * TASKS_PER_THREAD)
        assert dask.tasks() <= 16 * TASKS_PER_THREAD + 1

        outcomes.close()
        eventually(lambda: not dask.tasks())


def test_a_cluster_that_is_absent(nowhere, monkeypatch):
    monkeypatch.setattr(rules, "ANSWER_SECONDS", 0.2)

    with pytest.raises(ClusterError, match=f"{nowhere} cannot be reached"):
        run_with_mishap(Cluster(nowhere), None)


def test_a_port_that_accepts_but_says_nothing(monkeypatch):
    monkeypatch.setattr(rules, "ANSWER_SECONDS", 0.2)

    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(ClusterError, match="no answer"):
        run_with_mishap(Cluster(f"127.0.0.1:{silent.getsockname()[1]}"), None)


def test_a_cluster_that_has_no_workers_or_loses_them_all(dask, monkeypatch):
    monkeypatch.setattr(rules, "JOIN_SECONDS", 0.2)
    with pytest.raises(ClusterError, match="has no workers"):
        run_with_mishap(Cluster(dask.address), None)
    (worker,) = dask.add_workers(1)

    with pytest.raises(ClusterError, match="has no workers"):
        run_with_mishap(Cluster(dask.address), worker.kill)
    eventually(lambda: not dask.tasks())


def test_a_scheduler_that_freezes(dask, monkeypatch):
    dask.add_workers(1)

    def freeze():
        monkeypatch.setattr(rules, "ANSWER_SECONDS", 0.2)
        dask.scheduler.send_signal(signal.SIGSTOP)

    with pytest.raises(ClusterError, match="has stopped answering"):
        run_with_mishap(Cluster(dask.address), freeze)


def test_a_scheduler_that_dies_exits_2_with_one_message(dask):
    dask.add_workers(1)
    with ThreadPoolExecutor(1) as beside:
        beside.submit(lambda: eventually(dask.tasks) and dask.scheduler.kill())
        done = command("run", "ersatz", "--set", "trials=100000000", TAILWISE_DASK_SCHEDULER=dask.address)

    assert "has stopped answering" in only_message(done)


def test_a_mistyped_address_exits_2_with_one_message(nowhere):
    done = command("run", "ersatz", TAILWISE_DASK_SCHEDULER=nowhere.replace("tcp", "http"))

    assert "Check TAILWISE_DASK_SCHEDULER" in only_message(done)


def test_a_worker_without_tailwise_exits_2_with_one_message(dask, tmp_path):
    (tmp_path / "other/app").mkdir(parents=True)
    (tmp_path / "other/app/__init__.py").touch()
    (worker,) = dask.add_workers(1, PYTHONPATH=str(tmp_path / "other"))

    done = command("run", "ersatz", TAILWISE_DASK_SCHEDULER=dask.address)

    assert "cannot load Tailwise" in only_message(done)
    assert worker.poll() is None


def test_a_worker_with_another_engine_fails_a_run_and_a_replay(dask, site, analyst, cycle, signer, tmp_path, request):
    cycle.exceedance()
    (pack := tmp_path / "pack.zip").write_bytes(analyst(f"GET /packs/{cycle.sign(signer)['id']}/zip"))
    shutil.copytree(Path(engine.__file__).parent, tmp_path / "other/engine")
    (tmp_path / "other/engine/change.py").write_text("# Any change moves the digest.\n")
    dask.add_workers(1, PYTHONPATH=str(tmp_path / "other"))
    site.settings = site.settings.model_copy(update={"dask_scheduler": dask.address})
    request.getfixturevalue("jobs")

    run = ended(analyst.http, analyst("POST /runs", {"study": "ersatz"})["id"])
    replayed = command("replay", pack, "--data-dir", tmp_path / "other", TAILWISE_DASK_SCHEDULER=dask.address)

    assert run["state"] == "failed"
    assert run["error"].startswith("A Dask worker has engine ")
    # Not 1, which would say that the pack is wrong.
    assert only_message(replayed) == run["error"]


def test_without_dask_only_a_study_that_simulates_is_refused(monkeypatch, nowhere):
    monkeypatch.setitem(sys.modules, "distributed", None)
    triangle, job = engine.registry.find("reserve").inputs[0].example(), Job(Cluster(nowhere))

    assert runner.prepare("reserve", triangle, {"methods": ["mack"]}).execute(job).findings
    with pytest.raises(ClusterError, match="'cluster' extra"):
        runner.prepare("reserve", triangle, {"methods": ["bootstrap"]}).execute(job)
