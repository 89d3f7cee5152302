"""What a pack holds, and what a replay catches."""

import hashlib
import io
import json
import re
import zipfile

import openpyxl
import pytest
from pypdf import PdfReader

import engine
from app.packs import agreement, archive
from app.packs.replay import replay
from engine import registry
from engine.capital.examples import out_of_sample
from engine.mortality.examples import annuity_extract
from engine.reading.spec import Limits
from engine.simulation import Job
from tests.app.cycle import DETAILS, RESPONSE
from tests.examples import example_data, example_result
from tests.postgres import on_both
from tests.serving import command, eventually

database_url = on_both()

MARKUP = ["<b>bold</b>", "=1+1", "#box[a]", "$x$", "*a* _b_ @c \\ // d"]


@pytest.fixture
def pack(analyst, signer, cycle):
    cycle.proxy(cycle.proxy_file(understates_tail=True))
    cycle.exceedance()
    return cycle.sign(signer)["id"]


@pytest.fixture
def members(analyst, pack):
    return archive.unpack(analyst(f"GET /packs/{pack}/zip"), Limits())


@pytest.fixture
def data_dir(tmp_path):
    (tmp_path / "data/deep").mkdir(parents=True)
    out_of_sample(understates_tail=True).write_csv(tmp_path / "data/deep/any name")
    return tmp_path / "data"


def zipped(members):
    """Repacked as a careful forger would, with the manifest's fingerprints brought up to date."""
    manifest = json.loads(members["manifest.json"])
    manifest["files"] = {name: hashlib.sha256(members[name]).hexdigest() for name in manifest["files"]}
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as packed:
        for name, content in (members | {"manifest.json": json.dumps(manifest)}).items():
            packed.writestr(name, content)
    return file.getvalue()


def outcomes(members, data_dir):
    return [check.outcome for check in replay(zipped(members), data_dir, Limits(), Job()).checks]


def edited(members, name, edit):
    document = json.loads(members[name])
    edit(document)
    return members | {name: json.dumps(document).encode()}


def run_files(members):
    return [name for name in members if name.startswith("runs/")]


def pdf_text(pdf):
    return " ".join(" ".join(page.extract_text() for page in PdfReader(io.BytesIO(pdf)).pages).split())


def test_the_command_replays_a_pack_with_no_home_and_fails_on_a_changed_file(analyst, pack, data_dir, tmp_path):
    (tmp_path / "pack.zip").write_bytes(analyst(f"GET /packs/{pack}/zip"))
    arguments = ("replay", tmp_path / "pack.zip", "--data-dir", data_dir)

    agreed = command(*arguments, TAILWISE_HOME=str(tmp_path / "unused"))
    file = data_dir / "deep/any name"
    file.write_bytes(file.read_bytes().replace(b"S0001", b"S9999"))
    changed = command(*arguments)

    assert (agreed.returncode, agreed.stdout.count("identical")) == (0, 3)
    assert not (tmp_path / "unused").exists()
    assert (changed.returncode, "missing data" in changed.stdout) == (1, True)
    assert command("replay", file).returncode == 2


def test_a_viewer_replays_on_the_server(site, viewer, pack, jobs):
    viewer(f"POST /packs/{pack}/replay")

    report = eventually(lambda: viewer(f"GET /packs/{pack}/replay")["report"])

    assert [check["outcome"] for check in report["checks"]] == ["identical"] * 3


@pytest.mark.parametrize("other_software", [False, True])
@pytest.mark.parametrize(
    ("run", "edit"),
    [
        (0, lambda result: result["tables"]["scr_error"][0].update(implied_scr=1000.0)),
        (0, lambda result: result["tables"]["scatter"].pop()),
        (0, lambda result: result["findings"].pop(0)),
        (0, lambda result: result["findings"][0].update(status="green", open_to_noise=True)),
        (0, lambda result: result["findings"][0].update(amount=1.0)),
        (0, lambda result: result["params"].update(scr=1100)),
        (1, lambda result: result["tables"]["results"][0].update(exceedance=0.005, exceedance_se=1.0)),
    ],
)
def test_a_changed_figure_fails(members, data_dir, run, edit, other_software):
    forged = edited(members, run_files(members)[run], edit)
    if other_software:
        forged = edited(forged, run_files(members)[run], lambda result: result["versions"].update(numpy="1"))

    assert outcomes(forged, data_dir)[run] == "differs"


def test_a_changed_summary_pdf_or_workbook_fails(members, data_dir):
    book = openpyxl.load_workbook(io.BytesIO(members["tables.xlsx"]))
    book["Findings"]["D2"] = "Green"
    book.save(workbook := io.BytesIO())
    forgeries = [
        edited(members, "manifest.json", lambda manifest: manifest["review"]["tests"][0]["items"][0].update(amount=1)),
        edited(members, "manifest.json", lambda manifest: manifest["review"].update(materiality=1e6)),
        edited(
            members,
            "manifest.json",
            lambda manifest: manifest["review"]["models"][0]["reliance"][0].update(word="Green"),
        ),
        edited(members, "manifest.json", lambda manifest: manifest["runs"].popitem()),
        members | {"pack.pdf": members["pack.pdf"] + b" "},
        members | {"tables.xlsx": workbook.getvalue()},
    ]

    assert outcomes(members, data_dir) == ["identical"] * 3
    assert [outcomes(forged, data_dir)[-1] for forged in forgeries] == ["differs"] * len(forgeries)


@pytest.mark.parametrize("study", registry.MODULES)
def test_other_software_agrees_to_within_simulation_noise(study):
    """Another seed stands in for another release's random numbers."""
    first = example_result(study).shared()
    other = engine.run(study, example_data(study), **first.params | {"seed": 2}).shared()

    assert agreement.compare(first, other.model_copy(update={"versions": {}})).differences == []


def test_a_pack_that_unpacks_past_the_limit_is_refused(members, data_dir):
    with pytest.raises(engine.InputError, match="limit"):
        replay(zipped(members), data_dir, Limits(unpacked_bytes=1000), Job())


def test_a_pack_holds_no_record_even_when_an_analyst_asks(analyst, cycle):
    extract = annuity_extract(2000, faults=["bad_dates", "head_office_postcode"])
    run = {
        "study": "survival",
        "data": analyst.upload("a.csv", extract.write_csv().encode()),
        "params": {"extract_date": "2025-12-31"},
    }
    cycle.attach(analyst("POST /runs", run)["id"])

    members = archive.unpack(analyst(f"GET /reviews/{cycle.id}/draft/zip"), Limits())

    workbook, pdf = archive.unpack(members.pop("tables.xlsx"), Limits()), pdf_text(members.pop("pack.pdf"))
    everything = b"".join([*members.values(), *workbook.values()]).decode() + pdf
    assert not any(secret in everything for secret in (*extract["id"], "ZZ0 1HQ"))
    assert "NOT SIGNED" in pdf
    assert "evidence towards" in pdf
    assert "compli" not in pdf


@pytest.mark.parametrize("words", MARKUP)
def test_text_stays_text_in_the_pdf_and_the_workbook(analyst, viewer, cycle, words):
    table = out_of_sample(understates_tail=True).rename({"lapse": words})
    data = analyst.upload(f"{words}.csv", table.write_csv().encode())
    params = {"convention": "loss", "scr": 1000, "factors": ["equity", words]}
    run = analyst("POST /runs", {"study": "proxy", "name": words, "data": data, "params": params})["id"]
    test = cycle.attach(run, cycle.add_model(words, ["capital"]))
    said = {"reason": words, "owner": words}
    analyst(f"PUT /reviews/{cycle.id}", DETAILS | {"name": words, "headline": f"Headline {words}"})
    analyst(f"PUT /tests/{test}/findings/scr_error/response", RESPONSE | said)
    analyst(f"POST /reviews/{cycle.id}/judgements", {"what": f"Judged {words}", "by": words, "why": words})
    viewer(f"POST /tests/{test}/findings/scr_error/questions", {"text": f"Asked {words}"})

    pdf = pdf_text(viewer(f"GET /reviews/{cycle.id}/draft/pdf"))
    book = openpyxl.load_workbook(io.BytesIO(viewer(f"GET /reviews/{cycle.id}/draft/xlsx")))

    for opening in ("Headline", "Judged", "Asked", "Fix:"):
        assert f"{opening} {words}" in pdf
    assert [cell.value for cell in book["Findings"][2]].count(words) == 4
    assert words in [cell.value for cell in book["1 drivers"]["A"]]
    assert not any(cell.data_type == "f" for sheet in book for row in sheet for cell in row)
    assert min(cell.value for cell in book["1 scatter"]["D"][1:]) < 0


def test_a_number_on_the_first_page_leads_to_its_cell_and_its_data(members, data_dir):
    pages = [" ".join(page.extract_text().split()) for page in PdfReader(io.BytesIO(members["pack.pdf"])).pages]
    book = openpyxl.load_workbook(io.BytesIO(members["tables.xlsx"]))

    def followed(page):
        return pages[int(re.search(r": page (\d+)", page)[1]) - 1]

    weakness = pages[0].split("The proxy understates")[1]
    millions = float(re.search(r"page \d+ £(\d+)m", weakness)[1])
    section = followed(weakness)
    sheet, cell = re.search(r"Sheet “(.+?)”; the amount is in (\w+)", section).groups()

    assert abs(book[sheet][cell].value) == pytest.approx(millions, abs=0.5)
    assert f"1.{sheet.split()[0]} " in section
    assert hashlib.sha256((data_dir / "deep/any name").read_bytes()).hexdigest() in followed(section).replace(" ", "")
    assert any("No pass mark is looser" in page for page in pages)


def test_letters_that_the_fonts_lack_do_not_vanish_unsaid(analyst, cycle):
    cycle.add_model("Модель Ω", ["capital"])
    whole = pdf_text(analyst(f"GET /reviews/{cycle.id}/draft/pdf"))
    cycle.add_model("年金 fund", ["capital"])
    boxed = pdf_text(analyst(f"GET /reviews/{cycle.id}/draft/pdf"))

    assert ("Модель Ω" in whole, "fonts lack" in whole) == (True, False)
    assert ("□□ fund" in boxed, "fonts lack" in boxed) == (True, True)


def test_the_summary_is_one_page_however_many_models_there_are(analyst, cycle):
    for number in range(40):
        cycle.add_model(f"Model {number} " + "with a very long name " * 4, ["capital", "pricing"])

    pages = PdfReader(io.BytesIO(analyst(f"GET /reviews/{cycle.id}/draft/pdf"))).pages

    assert "Model 39" in pages[0].extract_text()
    assert "Contents" in pages[1].extract_text()
