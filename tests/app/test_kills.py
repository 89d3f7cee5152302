"""The server is killed at random moments of uploading, running and signing."""

import hashlib
import io
import itertools
import random
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx2
import pytest

import engine
from app.services import accounts
from app.services.access import operator
from tests.app.conftest import Person
from tests.postgres import on_both
from tests.serving import eventually, serve

database_url = on_both()
PARAMS = {"trials": 100_000}
LOSSES = b"loss\n" + b"1234.5\n" * 300_000


class Firm:
    """Three people at work. What the server has acknowledged, it must keep."""

    def __init__(self, site, review_id):
        self.tokens = [accounts.create_token(operator(site), name) for name in ("Analyst", "Signer")]
        self.review, self.numbers = f"/reviews/{review_id}", itertools.count()
        self.files, self.runs, self.packs = {}, set(), set()

    def meet(self, server):
        self.analyst, self.signer = (Person(None, server.client(token)) for token in self.tokens)

    def upload(self):
        content = LOSSES + b"%d\n" % (number := next(self.numbers))
        dataset = self.analyst.upload("losses.csv", content)
        self.files[dataset] = hashlib.sha256(content).hexdigest()
        if number % 2:
            # Whether a deletion that is cut short happened is open.
            del self.files[dataset]
            self.analyst(f"DELETE /datasets/{dataset}")

    def run(self):
        run = {"study": "ersatz", "params": PARAMS, "name": f"Run {next(self.numbers)}"}
        self.runs.add(self.analyst("POST /runs", run)["id"])
        eventually(self.is_idle)

    def sign(self):
        judgement = {"kind": "judgement", "what": "A choice", "by": "An owner", "why": "A reason"}
        self.analyst(f"POST {self.review}/judgements", judgement)
        self.analyst(f"POST {self.review}/submit")
        self.packs.add(self.signer(f"POST {self.review}/sign")["id"])

    def until_cut_short(self, work):
        with suppress(httpx2.TransportError):
            while True:
                work()

    def all_runs(self):
        return self.analyst("GET /runs?limit=1000")

    def is_idle(self):
        return all(run["state"] not in ("queued", "running") for run in self.all_runs())


@pytest.mark.parametrize("kills", [2, pytest.param(50, marks=pytest.mark.long)])
def test_each_thing_is_whole_or_absent(site, cycle, signer, kills):
    cycle.exceedance()
    cycle.respond_to_all()
    firm, moments = Firm(site, cycle.id), random.Random(kills)

    for _ in range(kills):
        with serve(site) as server, ThreadPoolExecutor(3) as pool:
            firm.meet(server)
            eventually(firm.is_idle)
            working = [pool.submit(firm.until_cut_short, work) for work in (firm.upload, firm.run, firm.sign)]
            time.sleep(moments.uniform(0.05, 5))
            server.process.kill()
            for work in working:
                work.result()

    with serve(site) as server:
        firm.meet(server)
        eventually(firm.is_idle)
        eventually(lambda: not [entry for entry in site.files.incoming.root.iterdir() if entry.suffix != ".lock"])
        datasets = {dataset["id"]: dataset["sha256"] for dataset in firm.analyst("GET /datasets")}
        runs = [firm.analyst(f"GET /runs/{run['id']}") for run in firm.all_runs() if run["name"] != "Promise"]
        packs = [pack | {"zip": firm.analyst(f"GET /packs/{pack['id']}/zip")} for pack in firm.analyst("GET /packs")]
    print(f"{kills} kills: {len(datasets)} files, {len(runs)} runs, {len(packs)} packs")

    assert firm.files.items() <= datasets.items()
    kept = {file.name: hashlib.sha256(file.read_bytes()).hexdigest() for file in site.files.kept.iterdir()}
    assert kept == {sha256: sha256 for sha256 in datasets.values()}

    assert firm.runs <= {run["id"] for run in runs}
    assert len({run["name"] for run in runs}) == len(runs)
    expected = engine.run("ersatz", **PARAMS).tables["results"].to_dicts()
    assert all(run["state"] == "done" and run["result"]["tables"]["results"] == expected for run in runs)

    assert firm.packs <= {pack["id"] for pack in packs}
    assert sorted(pack["number"] for pack in packs) == list(range(1, len(packs) + 1))
    assert all(hashlib.sha256(pack["zip"]).hexdigest() == pack["sha256"] for pack in packs)
    assert all(zipfile.ZipFile(io.BytesIO(pack["zip"])).testzip() is None for pack in packs)
