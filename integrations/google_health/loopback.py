"""The address on this machine that Google sends the browser back to."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@contextmanager
def listening(answered: Callable[[str], None]) -> Iterator[str]:
    """Yields the redirect address. `answered` gets the path and query that the browser comes back with."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            if "state=" not in self.path:  # a browser asks for an icon too
                self.send_error(404)
                return
            self.send_response(200)
            self.send_header("Content-Type", "text/plain; charset=utf-8")
            self.end_headers()
            self.wfile.write(b"You can close this tab and go back to the terminal.")
            answered(self.path)

        def log_message(self, format: str, *args: object) -> None:
            """The request line holds the code."""

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
