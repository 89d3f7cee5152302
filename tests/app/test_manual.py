"""The manual's examples that need a shell or a server."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from app.services import accounts
from app.services.access import operator
from tests.app.cycle import residual
from tests.serving import TAILWISE, ended, serve
from tests.test_docs import ROOT, examples

INTERFACES, YEAR_END = ROOT / "docs/interfaces.md", ROOT / "docs/year-end.md"


def shell(line):
    return subprocess.run(["bash", "-ec", line], check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


@pytest.fixture
def server(site, analyst, signer, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(TAILWISE).parent), prepend=os.pathsep)
    for variable, name in (("TOKEN", "Analyst"), ("SIGNER_TOKEN", "Signer")):
        monkeypatch.setenv(variable, accounts.create_token(operator(site), name))
    with serve(site) as server:
        monkeypatch.setenv("SERVER", server.address)
        yield server


def test_the_worked_year_end_reaches_a_pack_that_replays(server):
    (script,), (replay,), names = examples(YEAR_END, "python"), examples(YEAR_END, "sh"), {}

    exec(script, names)

    assert any(found["amount"] == pytest.approx(residual(36), rel=0.02) for found in names["summary"]["weaknesses"])
    assert f"£{residual(36) / 1e6:.0f}m" in YEAR_END.read_text("utf-8")
    assert [test["state"] for test in names["call"]("GET", names["review"]).json()["tests"]] == ["done"] * 4
    assert "Every run was recomputed, and agrees" in shell(replay)


def test_the_command_line_and_http_examples_agree(server, extract_csv):
    Path("members.csv").write_bytes(extract_csv)
    commands, requests = examples(INTERFACES, "sh")
    upload, start, fetch = requests.replace("\\\n", "").splitlines()

    shell(commands)
    run_id = json.loads(shell(start.replace("DATASET_ID", json.loads(shell(upload))["id"])))["id"]
    ended(server.client(os.environ["TOKEN"]), run_id)

    served = json.loads(shell(fetch.replace("RUN_ID", run_id)))["result"]
    assert served["tables"] == json.loads(Path("result.json").read_bytes())["tables"]
