"""The compose file, as Docker Compose itself reads it."""

import re

import pytest

from app.settings import Settings
from tests.deployment.compose import PASSWORD, ROOT, config, image_environment, instructions, resolved


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return resolved(tmp_path_factory.mktemp("compose"))


def having(project, key):
    return {name: service[key] for name, service in project["services"].items() if key in service}


def test_it_is_refused_with_no_password(tmp_path):
    done = config(tmp_path)

    assert done.returncode != 0
    assert "Set POSTGRES_PASSWORD in .env" in done.stderr


def test_only_the_web_port_is_published_and_only_on_loopback(project):
    [(name, [port])] = having(project, "ports").items()
    # Compose 1 writes it as text.
    written = port if isinstance(port, str) else "{host_ip}:{published}:{target}/{protocol}".format(**port)

    assert (name, written) == ("web", "127.0.0.1:8050:8050/tcp")


def test_the_database_and_the_cluster_share_no_network_and_have_no_way_out(project):
    joined = {name: set(networks) for name, networks in having(project, "networks").items()}

    assert joined == {
        "web": {"edge", "database", "cluster"},
        "database": {"database"},
        "scheduler": {"cluster"},
        "worker": {"cluster"},
    }
    assert {name for name, network in project["networks"].items() if network.get("internal")} == {"database", "cluster"}


def test_the_cluster_gets_no_secret_and_no_data(project):
    volumes = having(project, "volumes")

    assert set(having(project, "environment")) == set(volumes) == {"web", "database"}
    assert image_environment()["TAILWISE_HOME"] in str(volumes["web"])
    assert set(project["volumes"]) == {"home", "database"}


def test_nothing_runs_as_root(project):
    assert having(project, "user") == {"database": "postgres"}
    assert set(having(project, "build")) == {"web", "scheduler", "worker"}
    assert int(*instructions("USER")) > 0


def test_a_proxy_on_the_machine_is_trusted(project):
    [edge] = project["networks"]["edge"]["ipam"]["config"]

    assert project["services"]["web"]["environment"]["TAILWISE_TRUSTED_PROXIES"] == edge["subnet"]


def test_every_setting_reaches_the_web_process_as_typed(tmp_path):
    fixed = {"home", "database_url", "dask_scheduler"}
    given = {f"TAILWISE_{name.upper()}": f"{name} $x" for name in Settings.model_fields.keys() - fixed}

    services = resolved(tmp_path, TAILWISE_WORKERS=5, **given)["services"]

    assert services["web"]["environment"].items() >= (given | {"PGPASSWORD": PASSWORD}).items()
    assert services["database"]["environment"]["POSTGRES_PASSWORD"] == PASSWORD
    assert services["worker"]["deploy"]["replicas"] == 5


def test_secrets_stay_out_of_git_and_of_the_build():
    ignored = (ROOT / ".dockerignore").read_text()
    copied = {source for line in instructions("COPY") for source in line.split()[:-1]}

    assert ".env" in (ROOT / ".gitignore").read_text().splitlines()
    assert "*" in ignored.splitlines()
    assert set(re.findall(r"^!(.*)", ignored, re.M)) == copied
