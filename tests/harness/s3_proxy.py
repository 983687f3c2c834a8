"""An HTTP proxy in front of one of our S3 servers, which delays, refuses and breaks calls."""

import fcntl
import os
import random
import socket
import struct
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Self
from urllib.parse import parse_qs, unquote, urlsplit

from harness.s3_servers import S3Server

# The last three let the server act on the call first.
FAULTS = ("throttle", "500", "reset", "error in a 200", "lost answer", "cut short", "late 500")


@dataclass
class Call:
    method: str
    key: str
    query: dict[str, list[str]]
    headers: dict[str, str]

    @property
    def kind(self) -> str:
        """Such as get, list, put, begin, part, complete and abort."""
        if "uploadId" in self.query:
            return {"PUT": "part", "POST": "complete", "DELETE": "abort"}.get(self.method, "parts")
        if "uploads" in self.query:
            return "begin" if self.method == "POST" else "uploads"
        return "list" if "list-type" in self.query else self.method.lower()


# Gives one of FAULTS, the bytes of a whole answer, or nothing to pass the call on. It may wait.
Rule = Callable[[Call], str | bytes | None]


def error(status: int, code: str, fields: str = "", headers: str = "") -> bytes:
    body = f"<Error><Code>{code}</Code><Message>From the proxy.</Message>{fields}</Error>"
    head = f"HTTP/1.1 {status} Error\r\nContent-Length: {len(body)}\r\n{headers}\r\n"
    return (head + body).encode()


def at_random(seed: int, share: float) -> Rule:
    rng = random.Random(seed)
    return lambda call: rng.choice(FAULTS) if rng.random() < share else None


class _Stream:
    """One direction of a connection."""

    def __init__(self, connection: socket.socket) -> None:
        self._socket = connection
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def until(self, end: bytes) -> bytes:
        """Takes nothing beyond it."""
        taken = b""
        while not taken.endswith(end):
            ahead = self._socket.recv(4096, socket.MSG_PEEK)
            if not ahead:
                raise ConnectionError
            found = (taken + ahead).find(end)
            taken += self._socket.recv(len(ahead) if found < 0 else found + len(end) - len(taken))
        return taken

    def head(self) -> tuple[bytes, list[str], dict[str, str]]:
        head = self.until(b"\r\n\r\n")
        first, *lines = head.decode("latin-1").strip().split("\r\n")
        pairs = (line.split(":", 1) for line in lines)
        return head, first.split(), {name.lower(): value.strip() for name, value in pairs}

    def take(self, size: int) -> bytes:
        data = self._socket.recv(size, socket.MSG_WAITALL) if size else b""
        if len(data) < size:
            raise ConnectionError
        return data

    def chunks(self) -> bytes:
        """As they came."""
        body, size = b"", -1
        while size != 0:
            line = self.until(b"\r\n")
            size = int(line, 16)
            body += line + self.take(size + 2)
        return body

    def send_on(self, size: int, to: socket.socket) -> None:
        """With no copy, so that the proxy costs a benchmark little."""
        out_of, into = os.pipe()
        try:
            with suppress(OSError):
                fcntl.fcntl(into, fcntl.F_SETPIPE_SZ, 1 << 20)
            while size:
                held = os.splice(self._socket.fileno(), into, size)
                if not held:
                    raise ConnectionError
                size -= held
                while held:
                    held -= os.splice(out_of, to.fileno(), held)
        finally:
            os.close(out_of)
            os.close(into)


class Proxy:
    """`env` leads Millrace through it. Its attributes may be changed at any time."""

    def __init__(self, server: S3Server, listener: socket.socket | None = None) -> None:
        self.rule: Rule = lambda call: None
        self.edit_answer: Callable[[bytes], bytes] = lambda head: head
        self.delay = 0.0
        self.calls: list[Call] = []
        self.faults: Counter[str] = Counter()
        self._server = server
        self._listener = listener or socket.create_server(("127.0.0.1", 0), backlog=512)
        self._open: set[socket.socket] = set()
        self._is_down = False
        host, port = self._listener.getsockname()
        self.env = server.env | {"AWS_ENDPOINT_URL": f"http://{host}:{port}"}
        threading.Thread(target=self._accept_all, daemon=True).start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        self.go_down()

    def go_down(self) -> None:
        """Ends every connection, and each new one at once."""
        self._is_down = True
        for connection in list(self._open):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def come_up(self) -> None:
        self._is_down = False

    def _accept_all(self) -> None:
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                threading.Thread(target=self._serve, args=[client], daemon=True).start()

    def _serve(self, client: socket.socket) -> None:
        self._open.add(client)
        with (
            client,
            suppress(OSError),
            socket.create_connection(("127.0.0.1", self._server.port)) as server,
        ):
            while not self._is_down and self._relay(client, server):
                pass
        self._open.discard(client)

    def _relay(self, client: socket.socket, server: socket.socket) -> bool:
        """Whether the connection goes on."""
        requests, answers = _Stream(client), _Stream(server)
        head, (method, target, _), headers = requests.head()
        if "expect" in headers:
            client.sendall(b"HTTP/1.1 100 Continue\r\n\r\n")
        body = requests.take(int(headers.get("content-length", 0)))
        url = urlsplit(target)
        key = unquote(url.path[1:].partition("/")[2])
        call = Call(method, key, parse_qs(url.query, keep_blank_values=True), headers)
        self.calls.append(call)
        time.sleep(self.delay)

        fault = self.rule(call)
        if fault == "error in a 200" and call.kind != "complete":
            fault = None
        if isinstance(fault, str):
            self.faults[fault] += 1
        made_up = fault if isinstance(fault, bytes) else _REFUSALS.get(fault or "")
        if made_up and fault != "late 500":
            _answer(client, call, made_up)
            return True
        if fault == "reset":
            client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            return False

        server.sendall(head.replace(b"Expect: 100-continue\r\n", b"") + body)
        head, _, headers = answers.head()
        if made_up:
            _answer(client, call, made_up)
        if fault in ("late 500", "lost answer"):
            return False
        is_chunked = method != "HEAD" and "transfer-encoding" in headers
        chunks = answers.chunks() if is_chunked else b""
        size = 0 if method == "HEAD" else int(headers.get("content-length", 0))
        if fault == "cut short":
            client.sendall(head + chunks[: len(chunks) // 2] + answers.take(size // 2))
            return False
        client.sendall(self.edit_answer(head) + chunks)
        if size:
            answers.send_on(size, client)
        return headers.get("connection") != "close"


_REFUSALS = {
    "throttle": error(503, "SlowDown"),
    "500": error(500, "InternalError"),
    "late 500": error(500, "InternalError"),
    "error in a 200": error(200, "InternalError"),
}


def _answer(client: socket.socket, call: Call, answer: bytes) -> None:
    head, end, body = answer.partition(b"\r\n\r\n")
    client.sendall(head + end + (b"" if call.method == "HEAD" else body))
