"""A loopback server for stand-ins, which records requests and can be told to fail."""

import json
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

ALWAYS = 10**6


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: dict
    body: bytes


class Scripted:
    """A subclass's `answer(request)` returns a status, a body (text, or a value for JSON), and perhaps headers."""

    def __init__(self):
        self.requests, self.faults, self.url = [], [], None

    def fail(self, path_part, *reply, times=ALWAYS, after=0):
        """Without a reply, the connection is dropped."""
        self.faults.append({"part": path_part, "reply": reply, "times": times, "after": after})

    def asked(self, path_part):
        return [request for request in self.requests if path_part in request.path]

    def reply_to(self, request):
        self.requests.append(request)
        for fault in self.faults:
            if fault["part"] in request.path and fault["times"]:
                fault["after"] -= 1
                if fault["after"] < 0:
                    fault["times"] -= 1
                    return fault["reply"]
        return self.answer(request)

    @contextmanager
    def running(self):
        standin = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                address, body = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
                request = Request(self.command, address.path, dict(parse_qsl(address.query)), dict(self.headers), body)
                if not (reply := standin.reply_to(request)):
                    return
                status, content, *headers = reply
                data = (content if isinstance(content, str) else json.dumps(content)).encode()
                self.send_response(status)
                kind = "text/html" if isinstance(content, str) else "application/json"
                usual = {"Content-Type": kind, "Content-Length": str(len(data))}
                for name, value in (usual | (headers[0] if headers else {})).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(data)

            do_POST = do_GET

            def log_message(self, *_):
                pass

        with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
            self.url = f"http://127.0.0.1:{server.server_port}"
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            try:
                yield self
            finally:
                server.shutdown()
