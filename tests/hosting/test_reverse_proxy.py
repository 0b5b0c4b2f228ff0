"""The Caddyfile, and the nginx configuration in docs/hosts.md, on loopback."""

import re
import shutil
import ssl
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from tests.support.http_client import HttpClient
from tests.support.servers import find_free_port, run_server

NGINX = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")
ROOT = Path(__file__).parents[2]
DOC = ROOT / "docs/hosts.md"
pytestmark = pytest.mark.slow


@contextmanager
def run_nginx(directory, upstream, port):
    """Run nginx, and yield a client that trusts its certificate."""
    openssl_command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout privkey.pem"
    openssl_options = "-out fullchain.pem -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(
        f"{openssl_command} {openssl_options}".split(),
        cwd=directory,
        check=True,
        capture_output=True,
    )
    servers = (
        re.search(r"```nginx\n(.*?)```", DOC.read_text(), re.DOTALL)[1]
        .replace("listen 80", f"listen 127.0.0.1:{find_free_port()}")
        .replace("listen 443", f"listen 127.0.0.1:{port}")
        .replace("/etc/letsencrypt/live/eldfall.example.org", str(directory))
        .replace("http://127.0.0.1:8000", upstream)
    )
    servers, ipv6_count = re.subn(
        r"listen \[::\]:(80|443).*", "", servers
    )  # a test machine may lack it
    assert ipv6_count == 2
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    temp_path_directives = "".join(f"{kind}_temp_path {directory}/{kind};" for kind in kinds)
    (directory / "nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid; events {}"
        f"http {{ access_log off; {temp_path_directives} {servers} }}"
    )
    command = [NGINX, "-p", directory, "-c", "nginx.conf", "-e", "stderr"]
    with run_proxy(command, port, directory / "fullchain.pem") as client:
        yield client


@contextmanager
def run_caddy(directory, upstream, port):
    global_options = (
        "admin off\nskip_install_trust\nauto_https disable_redirects\ndefault_bind 127.0.0.1"
    )
    site = (ROOT / "Caddyfile").read_text().replace("site:8000", upstream)
    (directory / "Caddyfile").write_text(
        site.replace("{\n", f"{{\n{global_options}\nlocal_certs\n", 1)
    )
    variables = dict.fromkeys(("HOME", "XDG_DATA_HOME", "XDG_CONFIG_HOME"), str(directory))
    variables["ELDFALL_NAME"] = f"127.0.0.1:{port}"
    command = [shutil.which("caddy"), "run", "--config", directory / "Caddyfile"]
    authority = directory / "caddy/pki/authorities/local/root.crt"
    with run_proxy(command, port, authority, env=variables) as client:
        yield client


@contextmanager
def run_proxy(command, port, certificate, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            for _ in range(300):
                with suppress(OSError):
                    ssl_context = ssl.create_default_context(cafile=certificate)
                    client = HttpClient(f"https://127.0.0.1:{port}", ssl_context=ssl_context)
                    client.get("/healthz")
                    break
                time.sleep(0.1)
            yield client
        finally:
            process.terminate()


@pytest.mark.parametrize("proxy", [run_nginx, run_caddy])
def test_site_works_only_over_https(tmp_path, data_dir, proxy):
    if not (NGINX if proxy is run_nginx else shutil.which("caddy")):
        pytest.skip(f"needs {proxy.__name__.removeprefix('run_')}")
    url = f"https://127.0.0.1:{(port := find_free_port())}"
    with (
        run_server(data_dir, "--workers", "1", ELDFALL_URL=url) as server,
        proxy(tmp_path, server.url, port) as client,
    ):
        editor_path = client.start_party()
        response = client.sign_up("Player1")
        cookies = [
            header for header in response.headers.get_all("Set-Cookie") if "Max-Age=0" not in header
        ]
        assert len(cookies) >= 2 and all("Secure" in cookie for cookie in cookies)
        hsts = client.get(editor_path).headers["Strict-Transport-Security"]
        assert hsts == "max-age=31536000; includeSubDomains"
        assert client.post_change(editor_path, 1, "add nightshade").status == 200
        assert client.get("/static/site/parts.css").status == 200
        assert client.post("/parties/new", {"Origin": "https://example.org"}).status == 403
        for size in (2**20 + 1, 6 * 2**20, 35 * 2**20):
            assert client.send_request("POST", "/api/v1/validate", b" " * size).status == 413
        assert "limit of 32 MB" in client.upload_file("/check", "file", bytes(35 * 2**20)).text
        assert HttpClient(server.url).get("/check").headers["Location"] == f"{url}/check"

        # The site takes 32 KB of headers, and Django redirects to a URL of up to 16 KB.
        assert client.get("/check?q=" + "a" * 30_000).status == 200
        query = "?q=" + "a" * 15_000
        assert client.get(f"/check/{query}").headers["Location"] == f"/check{query}"

        # A different forged address for each attempt does not reset the lockout count.
        statuses = [
            client.post(
                "/account/login", {"X-Forwarded-For": f"192.0.2.{n}"}, username="a", password="b"
            ).status
            for n in range(5)
        ]
        assert statuses == [200, 200, 200, 200, 429]
