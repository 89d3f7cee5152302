"""OpenID Connect providers on loopback: a real one, and a small one that can be told to misbehave."""

import json
import os
import secrets
import shutil
import subprocess
import threading
import time
from base64 import b64encode
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
from authlib.oauth2.rfc7636 import create_s256_code_challenge
from joserfc import jwt
from joserfc.jwk import KeySet, RSAKey

from tests.app.ports import free_port, is_open
from tests.serving import eventually

CLIENT, SECRET = "tailwise", "the-client-secret"
KEY = RSAKey.generate_key(2048, {"kid": "1"})


def settings_for(issuer, public_url):
    return {
        "public_url": public_url,
        "oidc_issuer": issuer,
        "oidc_client_id": CLIENT,
        "oidc_client_secret": SECRET,
        "oidc_admin_groups": "it",
        "oidc_analyst_groups": "actuaries, risk",
        "oidc_viewer_groups": "board",
    }


def as_environment(settings):
    return {f"TAILWISE_{name.upper()}": value for name, value in settings.items()}


@contextmanager
def real_provider():
    """Its address. It needs an older Authlib than ours, so uv gives it an environment of its own."""
    uv, port = os.environ.get("UV") or shutil.which("uv"), free_port()
    if not uv:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("uv is not on the PATH")
    tool = [uv, "tool", "run", "--with", "authlib<1.8", "oidc-provider-mock@0.3.4"]
    with subprocess.Popen([*tool, "--port", str(port), "--require-nonce", "true"]) as process:
        try:
            eventually(lambda: is_open(port) or process.poll() is not None, 120)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()


class Provider(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        # Some issuers end in a slash.
        self.issuer = f"http://127.0.0.1:{self.server_port}/"
        self.grants, self.user_info, self.key = {}, {}, KEY
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self.shutdown()
        self.server_close()

    def authorize(self, address, **claims):
        """Where the browser is sent back to, once this person has signed in."""
        asked, code = dict(parse_qsl(urlsplit(address).query)), secrets.token_hex(8)
        usual = {"iss": self.issuer, "aud": CLIENT, "nonce": asked["nonce"], "iat": int(time.time())}
        self.grants[code] = asked, usual | {"exp": usual["iat"] + 600} | claims
        return f"{asked['redirect_uri']}?{urlencode({'code': code, 'state': asked['state']})}"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        issuer = self.server.issuer
        endpoints = {f"{name}_endpoint": issuer + name for name in ("authorization", "token", "userinfo")}
        pages = {
            "/.well-known/openid-configuration": {"issuer": issuer, "jwks_uri": f"{issuer}keys", **endpoints},
            "/keys": KeySet([KEY]).as_dict(private=False),
            "/userinfo": self.server.user_info,
        }
        self.answer(200, pages[self.path])

    def do_POST(self):
        form = dict(parse_qsl(self.rfile.read(int(self.headers["content-length"])).decode()))
        asked, claims = self.server.grants.pop(form["code"], ({}, {}))
        if self.headers["authorization"] != f"Basic {b64encode(f'{CLIENT}:{SECRET}'.encode()).decode()}":
            return self.answer(401, {"error": "invalid_client"})
        proof = {
            "code_challenge": create_s256_code_challenge(form["code_verifier"]),
            "redirect_uri": form["redirect_uri"],
        }
        if not proof.items() <= asked.items():
            return self.answer(400, {"error": "invalid_grant"})
        self.server.user_info.setdefault("sub", claims["sub"])
        id_token = jwt.encode({"alg": "RS256", "kid": "1"}, claims, self.server.key)
        return self.answer(200, {"access_token": "a", "token_type": "Bearer", "id_token": id_token})

    def answer(self, status, document):
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(document).encode())

    def log_message(self, *_arguments):
        pass
