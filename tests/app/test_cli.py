import json

import pytest
from fastapi.testclient import TestClient

import engine
from tests.serving import Server, command, eventually


def test_the_command_line_and_python_agree(tmp_path, extract_csv):
    (path := tmp_path / "a=b.csv").write_bytes(extract_csv)

    done = command("run", "survival", "--data", path, "--set", "extract_date=2025-12-31", "--json")

    assert json.loads(done.stdout) == json.loads(engine.run("survival", path, extract_date="2025-12-31").to_json())


def test_a_run_is_readable_without_json():
    done = command("run", "ersatz", "--set", "reference.mean=100", "--table", "results")

    # (1 + ln 200 / 10)^-10 is 1 in 70, and 100 ln 200 is 529.83.
    assert "in 70" in " ".join(done.stdout.split())
    assert "529.83" in done.stdout


@pytest.mark.parametrize(
    ("arguments", "word"),
    [
        (["ersatz", "--params", "{history: 5}"], "JSON"),
        (["ersatz", "--set", "confidence=99.5"], "confidence"),
        (["survival", "--data", "absent.csv"], "absent.csv"),
        (["survival", "--data", "wrong=absent.csv"], "extract"),
    ],
)
def test_bad_input_exits_2_with_one_message(arguments, word):
    done = command("run", *arguments)

    assert (done.returncode, done.stdout) == (2, "")
    assert word in done.stderr
    assert "Traceback" not in done.stderr


def test_studies_are_listed_with_their_schemas():
    listed = {study["name"]: study for study in json.loads(command("studies", "--json").stdout)}

    assert listed["ersatz"]["params"]["properties"]["confidence"]["default"] == 0.995


def test_an_account_gets_an_invitation_and_a_token(site, app):
    home = ("--home", site.settings.home)

    assert "/welcome/" in command("user", "add", "Supervisor", "--role", "viewer", *home).stdout
    assert command("user", "add", "SUPERVISOR", "--role", "admin", *home).returncode == 2
    token = command("token", "create", "supervisor", *home).stdout.strip()
    assert TestClient(app).get("/api/datasets", headers={"authorization": f"Bearer {token}"}).status_code == 403


def test_the_demo_keeps_out_of_a_real_home(site):
    done = command("demo", "--home", site.settings.home, "--port", 0, "--no-browser")

    assert done.returncode == 2
    assert "your own work" in done.stderr


def test_links_are_printed_with_the_public_address(tmp_path):
    public = {"TAILWISE_PUBLIC_URL": "https://tailwise.example.com"}

    with Server(home := tmp_path / "home", **public) as server:
        (first,) = eventually(lambda: server.links).values()
    added = command("user", "add", "Supervisor", "--role", "viewer", "--home", home, **public)

    assert first.startswith("https://tailwise.example.com/welcome/")
    assert added.stdout.splitlines()[-1].startswith("https://tailwise.example.com/welcome/")
