"""A loopback web server that lists files as Apache does, takes webhooks, and misbehaves on request."""

import threading
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, HTTPServer


class WebServer(HTTPServer):
    def __init__(self, root):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.root, self.url = root, f"http://127.0.0.1:{self.server_port}/"
        self.faults = defaultdict(
            list
        )  # By path: a status, "cut", "page" or "corrupt" for each next request.
        self.requests, self.posts = [], []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        path, fault = self.server.root / self.path[1:], self._fault()
        missing = 10 if fault == "cut" else 0
        if isinstance(fault, int) or not path.exists():
            self._reply(fault or 404)
        elif fault == "page":
            self._reply(200, b'<html><h1>Down for maintenance</h1><a href="/help">Help</a></html>')
        elif path.is_dir():
            rows = (
                f'<a href="{file.name}{"/" * file.is_dir()}">{file.name}</a> {file.stat().st_mtime_ns} 40M\n'
                for file in sorted(path.iterdir())
            )
            self._reply(
                200, f"<title>Index of {self.path}</title><pre>{''.join(rows)}<hr></pre>".encode(), missing
            )
        else:
            body = path.read_bytes()
            self._reply(200, body[::-1] if fault == "corrupt" else body, missing)

    def do_POST(self):
        body, status = self.rfile.read(int(self.headers["content-length"])), self._fault() or 204
        if status == 204:
            self.server.posts.append((self.headers, body))
        self._reply(status)

    def _fault(self):
        waiting = self.server.faults[self.path]
        return waiting.pop(0) if waiting else None

    def _reply(self, status, body=b"", missing=0):
        self.send_response(status)
        self.send_header("content-length", str(len(body)))
        if status == 429:
            self.send_header("retry-after", "1")
        self.end_headers()
        self.wfile.write(body[: len(body) - missing])

    def log_message(self, *_):
        pass
