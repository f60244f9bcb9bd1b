"""A loopback relay to a test server, which can be slow or cut, as a network can."""

import socket
import threading
import time
from contextlib import suppress
from queue import SimpleQueue
from urllib.parse import urlsplit


class Relay:
    def __init__(self, url, delay=0.0):
        """`delay` is the seconds that it adds to each round trip."""
        self._port, self._delay, self._open = urlsplit(url).port, delay, []
        self._door = socket.create_server(("127.0.0.1", 0))
        self.port = self._door.getsockname()[1]
        self.url = url.replace(f":{self._port}/", f":{self.port}/") + "?sslmode=disable"
        self.down = self.stays_down = False
        self.loses = None
        """The next `commit`, or its `answer`."""
        self.trips = []
        """What was sent in each round trip."""
        self.before_trip = lambda sent: None
        """Called with the start of each message, while the server still waits for it."""
        _start(self._accept)

    def _accept(self):
        with suppress(OSError):
            while near := self._door.accept()[0]:
                if self.down:
                    near.close()
                    continue
                far, unanswered = socket.create_connection(("127.0.0.1", self._port)), []
                self._open += [near, far]
                # Connecting takes a round trip too.
                for source, sink, direction, first in (
                    (near, far, "commit", self._delay),
                    (far, near, "answer", 0),
                ):
                    sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    _start(
                        self._receive, source, line := SimpleQueue(), direction, unanswered, first
                    )
                    _start(self._deliver, line, sink)

    def _receive(self, source, line, direction, unanswered, wait):
        time.sleep(wait)
        with suppress(OSError):
            while data := source.recv(1 << 20):
                if self.loses == direction and (b"\nCOMMIT;" in data or b"COMMIT\0" in data):
                    self.loses = None
                    self.cut(self.stays_down)
                    break
                if direction == "commit":
                    if not unanswered:
                        self.before_trip(data)
                    unanswered.append(data)
                elif unanswered:
                    self.trips.append(b"".join(unanswered))
                    unanswered.clear()
                line.put((time.monotonic() + self._delay / 2, data))
        line.put(None)

    def _deliver(self, line, sink):
        with suppress(OSError):
            for due, data in iter(line.get, None):
                time.sleep(max(0, due - time.monotonic()))
                sink.sendall(data)
            sink.shutdown(socket.SHUT_RDWR)

    def cut(self, down=True):
        self.down, ends, self._open = down, self._open, []
        for end in ends:
            with suppress(OSError), end:
                end.shutdown(socket.SHUT_RDWR)

    def close(self):
        self.cut()
        self._door.close()


def _start(function, *arguments):
    threading.Thread(target=function, args=arguments, daemon=True).start()
