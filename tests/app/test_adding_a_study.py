"""The study in docs/architecture.md, added to a copy of the source as one folder and one line."""

import io
import json
import re
import shutil

import pytest
from pypdf import PdfReader

from tests.app.conftest import Person
from tests.app.cycle import Cycle
from tests.serving import Server, command, ended
from tests.tab import Tab
from tests.test_docs import ROOT, examples

PAGE = ROOT / "docs/architecture.md"
# 0.95 ** 10 and 0.95 ** 60.
AFTER_TEN_YEARS, AFTER_SIXTY = "60% of the time", "4.6% of the time"


@pytest.fixture
def extended(tmp_path):
    """The environment of a Tailwise that has the new study."""
    shutil.copytree(ROOT / "engine", tmp_path / "source/engine")
    (source,) = examples(PAGE, "python")
    (path := tmp_path / "source" / source.splitlines()[0].removeprefix("# ")).parent.mkdir()
    path.write_text(source, "utf-8")
    line = re.search(r"The line in the registry is `(.*?)`", PAGE.read_text("utf-8"))[1]
    registry = tmp_path / "source/engine/registry.py"
    registry.write_text(registry.read_text("utf-8").replace("MODULES = {", f"MODULES = {{{line}"), "utf-8")
    return {"PYTHONPATH": str(tmp_path / "source")}


def test_it_reaches_every_interface(extended, site, analyst, viewer, signer, tmp_path):
    printed = command("run", "clean-record", "--set", "years=10", "--json", **extended)
    assert AFTER_TEN_YEARS in json.loads(printed.stdout)["findings"][0]["headline"]

    with Server(site.settings.home, **extended) as server:
        analyst, signer = (
            Person(None, server.client(person.http.headers["authorization"].split()[1])) for person in (analyst, signer)
        )
        run = ended(analyst.http, analyst("POST /runs", {"study": "clean-record"})["id"])
        tab = Tab(analyst.http)
        tab.open("/studies")
        assert "/studies/clean-record" in tab.links
        assert tab.open("/studies/clean-record") == "Clean record"
        assert any(props.get("label") == "Years with no breach" for props in tab.props.values())
        tab.open(f"/runs/{run['id']}")
        tab.move(*tab.sliders, 60)
        assert AFTER_SIXTY in tab.ask()

        cycle = Cycle(analyst, viewer)
        cycle.attach(run["id"])
        pack = f"/packs/{cycle.sign(signer)['id']}"
        pdf = PdfReader(io.BytesIO(analyst(f"GET {pack}/pdf")))
        (archive := tmp_path / "pack.zip").write_bytes(analyst(f"GET {pack}/zip"))

    assert any("A clean record can be luck" in page.extract_text() for page in pdf.pages)
    assert command("replay", archive, **extended).returncode == 0
