"""A real server behind nginx, set up as the docs say."""

import hashlib
import os
import re
import shutil
import ssl
import subprocess
from pathlib import Path
from types import SimpleNamespace

import httpx2
import pytest
from fastapi.testclient import TestClient
from sqlalchemy import select

from app.api.proxy import cookie_name
from app.jobs import Inline
from app.services import accounts
from app.services.access import operator
from app.services.site import Site
from app.settings import Settings
from app.store.models import Guess
from tests.app.ports import free_port, is_open
from tests.app.test_permissions import submit
from tests.serving import Server, eventually

NGINX = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")
DOCS = Path(__file__).parents[2] / "docs/sign-in.md"
CERTIFY = (
    "openssl req -x509 -newkey rsa:2048 -nodes -keyout tailwise.key -out tailwise.crt -subj /CN=tailwise "
    "-addext subjectAltName=IP:127.0.0.1"
)


def configuration(folder, port, upstream):
    block = re.search(r"```nginx\n(.*?)```", DOCS.read_text("utf-8"), re.S)[1]
    for theirs, ours in {"443": f"127.0.0.1:{port}", "http://127.0.0.1:8050": upstream, "/etc/ssl": folder}.items():
        block = re.sub(f"(?<= ){theirs}\\b", str(ours), block)
    scratch = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    return f"daemon off; master_process off; pid nginx.pid; events {{}} http {{ {scratch} {block} }}"


@pytest.fixture(scope="module")
def proxied(tmp_path_factory):
    if not NGINX:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("nginx is not installed")
    folder, port = tmp_path_factory.mktemp("proxy"), free_port()
    address = f"https://127.0.0.1:{port}"
    subprocess.run(CERTIFY.split(), cwd=folder, check=True, capture_output=True)
    trust = ssl.create_default_context(cafile=folder / "tailwise.crt")
    with Server(folder / "home", TAILWISE_PUBLIC_URL=address) as server:
        site = Site(Settings(home=server.home), Inline)
        headers = {"authorization": f"Bearer {accounts.create_token(operator(site), 'Admin')}"}

        def client(source="127.0.0.1", base_url=address, **options):
            transport = httpx2.HTTPTransport(verify=trust, local_address=source)
            return httpx2.Client(base_url=base_url, transport=transport, timeout=120, **options)

        (folder / "nginx.conf").write_text(configuration(folder, port, server.address))
        with subprocess.Popen([NGINX, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as nginx:
            try:
                eventually(lambda: is_open(port) or nginx.poll() is not None)
                yield SimpleNamespace(
                    address=address, server=server, site=site, client=client, admin=client(headers=headers)
                )
            finally:
                nginx.terminate()


def test_the_printed_link_gives_a_secure_session(proxied):
    (link,) = proxied.server.links.values()
    browser = proxied.client()

    reply = browser.get(link)

    assert link.startswith(proxied.address)
    assert re.match(r"__Host-.*HttpOnly.*Secure", reply.headers["set-cookie"])
    assert reply.headers["strict-transport-security"] == "max-age=31536000"
    assert browser.get("/").headers["content-encoding"] == "gzip"
    assert browser.post("/sign-out").headers["location"] == "/sign-in"
    assert not browser.cookies


def test_no_link_or_redirect_leads_behind_the_proxy(proxied):
    invitation = submit(proxied.admin, "invite_person", "", {"name": "New", "role": "viewer"})

    assert f"{proxied.address}/welcome/" in invitation.text.replace("\\u002f", "/")
    assert proxied.client().get("/runs").headers["location"] == "/sign-in?next=%2Fruns"
    for path in ("/api/runs/", "/docs/", "/assets//base.css", "/static-offline-docs"):
        assert proxied.admin.get(path).headers.get("location", "/").startswith(("/", proxied.address))


def test_our_own_pages_may_post_though_the_proxy_rewrites_the_host(proxied):
    def status(origin):
        return proxied.admin.post("/sign-out", headers={"origin": origin}).status_code

    assert status(proxied.address) == 303
    assert status("https://example.invalid") == status("null") == 403


def test_guesses_count_against_the_real_address_whatever_it_claims(proxied):
    through, round_the_back = proxied.client("127.0.0.2"), proxied.client("127.0.0.3", proxied.server.address)

    for client in (through, round_the_back):
        client.post("/sign-in", data={"name": "A", "password": "B"}, headers={"x-forwarded-for": "127.0.0.9"})

    with proxied.site.sessions() as db:
        assert sorted(db.scalars(select(Guess.address))) == ["127.0.0.2", "127.0.0.3"]


def test_a_large_upload_streams_through(proxied):
    chunk = b"1234567,7654321\n" * 2**16

    def has_begun_to_arrive():
        return any(path.is_file() and path.stat().st_size for path in proxied.site.files.incoming.root.rglob("*"))

    def body():
        yield from [chunk] * 32
        eventually(has_begun_to_arrive)
        yield from [chunk] * 32

    reply = proxied.admin.put("/api/datasets?name=large.csv", content=body())

    assert reply.json()["sha256"] == hashlib.sha256(chunk * 64).hexdigest()


def test_with_no_public_address_the_request_decides(app):
    near = TestClient(app).get("/openapi.json")
    far = TestClient(app, "https://testserver").get("/openapi.json", headers={"x-forwarded-for": "127.0.0.2"})

    assert {"content-encoding", "strict-transport-security"} & near.headers.keys() == set()
    assert {"content-encoding", "strict-transport-security"} <= far.headers.keys()


def test_web_processes_share_a_cookie_wherever_they_mount_the_home(tmp_path, site, postgres_url):
    one, other = (Site(Settings(home=tmp_path / name, database_url=postgres_url), Inline) for name in "ab")

    assert cookie_name(one) == cookie_name(other) != cookie_name(site)
