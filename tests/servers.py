"""Servers on the loopback interface: a model whose every answer a test writes, and a mirror."""

import json
import threading
from contextlib import contextmanager, suppress
from functools import partial
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple

from auditor.providers.endpoint import Endpoint


class Call(NamedTuple):
    path: str
    headers: dict
    body: dict

    @property
    def last(self):
        return self.body["messages"][-1]["content"]

    @property
    def system(self):
        first = self.body["messages"][0]
        return self.body.get("system") or (first["content"] if first["role"] == "system" else "")


class Raw(NamedTuple):
    status: int
    body: Any
    headers: dict = {}  # noqa: RUF012


def chat(content, finish="stop", message=(), choice=(), **top):
    said = {"role": "assistant", "content": content, **dict(message)}
    usage = {"prompt_tokens": 10, "completion_tokens": 5}
    choices = [{"message": said, "finish_reason": finish, **dict(choice)}]
    return Raw(200, {"choices": choices, "usage": usage, **top})


def message(text, stop="end_turn", **top):
    blocks = [{"type": "text", "text": text}] if text else []
    usage = {"input_tokens": 10, "output_tokens": 5}
    return Raw(200, {"content": blocks, "stop_reason": stop, "usage": usage, **top})


def error(status, said="No.", headers=(), **fields):
    return Raw(status, {"error": {"message": said, **fields}}, dict(headers))


def grade(label):
    return json.dumps({"reason": "It reads that way.", "label": label})


class Server(ThreadingHTTPServer):
    """`answer(call)` gives text, a `Raw`, or None to drop the connection."""

    request_queue_size = 256

    def __init__(self, answer):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer, self.calls = answer, []
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    def greet(self, connection):
        """A test replaces this to speak TLS or SOCKS first."""
        return connection

    def get_request(self):
        connection, address = super().get_request()
        return self.greet(connection), address

    def endpoint(self, model="tiny", **options):
        return Endpoint(self.url, model, **options)

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


def in_turn(*answers):
    """These answers in order, and the last one from then on."""
    left = list(answers)
    return lambda call: left.pop(0) if len(left) > 1 else left[0]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(OSError, json.JSONDecodeError):  # Tests stop clients in mid-call.
            super().handle()

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        call = Call(self.path, {k.lower(): v for k, v in self.headers.items()}, body)
        self.server.calls.append(call)
        found = self.server.answer(call)
        if found is None:
            self.close_connection = True
            return
        if isinstance(found, str):
            if self.path.endswith("/v1/completions"):
                found = Raw(200, {"choices": [{"text": found, "finish_reason": "stop"}]})
            else:
                found = (message if self.path.endswith("/messages") else chat)(found)
        data = found.body if isinstance(found.body, bytes) else json.dumps(found.body).encode()
        self.send_response(found.status)
        for name, value in {"content-length": len(data), **found.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


class _Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def mirror(folder):
    """Serves a folder's files on this computer, and gives the address."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Quiet, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
