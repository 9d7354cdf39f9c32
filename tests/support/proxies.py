"""Real nginx and Caddy on loopback, running the configs in the deployment page with only the addresses changed."""

import re
import socket
import subprocess
from contextlib import contextmanager

from tests.support import ROOT, eventually, program


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


def make_certificate(folder, name="localhost"):
    command = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 "
    command += f"-subj /CN={name} -addext subjectAltName=DNS:{name} -keyout privkey.pem -out fullchain.pem"
    subprocess.run([program("openssl"), *command.split()], cwd=folder, check=True, capture_output=True)
    return folder / "fullchain.pem"


@contextmanager
def nginx(folder, upstream, *, strip=False):
    """`folder` holds the certificate. Yields the public origin."""
    port = free_port()
    (server,) = blocks("docs/deployment.md", "nginx")
    server = _changed(server, "listen 443", f"listen 127.0.0.1:{port}")
    server = _changed(server, "/etc/letsencrypt/live/example.com", str(folder))
    server = _changed(server, "http://127.0.0.1:3000", upstream)
    if strip:
        server = _changed(server, "proxy_pass", "rewrite ^/recall/?(.*)$ /$1 break; proxy_pass")
    scratch = "".join(f"{use}_temp_path {use};" for use in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    config = f"daemon off; master_process off; pid pid; events {{}} http {{ access_log off; {scratch}\n{server} }}"
    (folder / "nginx.conf").write_text(config)
    with listening([program("nginx"), "-p", folder, "-e", "stderr", "-c", "nginx.conf"], port) as origin:
        yield origin


@contextmanager
def caddy(folder, upstream, *, prefixed):
    port = free_port()
    site = _changed(blocks("docs/deployment.md", "caddyfile")[prefixed], "127.0.0.1:3000", upstream)
    opening = f"localhost:{port} {{\nbind 127.0.0.1\ntls {folder}/fullchain.pem {folder}/privkey.pem\n"
    (folder / "Caddyfile").write_text("{\nadmin off\nauto_https off\n}\n" + opening + site.partition("\n")[2])
    with listening([program("caddy"), "run", "--config", folder / "Caddyfile"], port) as origin:
        yield origin


def _changed(text, old, new):
    assert old in text
    return text.replace(old, new)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def listening(command, port):
    def is_up():
        assert process.poll() is None, f"{command[0]} did not start"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(command) as process:
        try:
            eventually(is_up)
            yield f"https://localhost:{port}"
        finally:
            process.kill()
