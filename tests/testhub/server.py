"""HTTP/1.1 on a loopback port: bytes to requests, and responses to bytes."""

import gzip
import socket
import struct
import threading
from contextlib import suppress
from http import HTTPStatus
from http.server import ThreadingHTTPServer
from socketserver import StreamRequestHandler, TCPServer

from .content import chunks
from .faults import Fault
from .messages import Request


class Server(ThreadingHTTPServer):
    """Calls `answer(request)` for a Response, or for None to drop the connection."""

    request_queue_size = 4096

    def __init__(self, answer):
        super().__init__(("127.0.0.1", 0), Connection)
        self.answer = answer
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self._open = set()
        self._stopping = False
        self._thread = threading.Thread(target=self._accept, daemon=True)
        self._thread.start()

    def stop(self):
        self._stopping = True
        with suppress(OSError):  # wakes the accepting thread, unless it has just ended
            socket.create_connection(self.server_address).close()
        self._thread.join()
        self.server_close()
        for connection in list(self._open):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def _accept(self):
        # serve_forever polls, which would add half a second to the end of every test.
        while not self._stopping:
            self.handle_request()

    def server_bind(self):
        TCPServer.server_bind(self)  # HTTPServer would also look up the host's name

    def process_request(self, request, client_address):
        self._open.add(request)
        super().process_request(request, client_address)

    def shutdown_request(self, request):
        self._open.discard(request)
        request.close()  # with no shutdown first, which would turn a reset into an orderly end


class Connection(StreamRequestHandler):
    """Parses requests itself: BaseHTTPRequestHandler's parser costs more than an answer does."""

    disable_nagle_algorithm = True

    def handle(self):
        with suppress(OSError, EOFError):
            while self._exchange():
                pass

    def _exchange(self):
        try:
            request = self._read_request()
        except ValueError:
            self.wfile.write(_head(400, {"Content-Length": 0, "Connection": "close"}))
            return False
        response = self.server.answer(request)
        if request.fault is Fault.RESET:
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        if response is None:
            return False
        self._write(request, response)
        closing = request.headers.get("connection", "").lower() == "close"
        return not closing and request.fault is not Fault.CUT_BODY

    def _read_request(self):
        method, target, _ = self._line().split(" ")
        headers = {}
        while line := self._line():
            name, _, value = line.partition(":")
            headers[name.lower()] = value.strip()
        path, _, query = target.partition("?")
        token, body = headers.get("authorization"), self._read_body(headers)
        return Request(method, path, query, authorization=token, headers=headers, body=body)

    def _read_body(self, headers):
        if headers.get("transfer-encoding") != "chunked":
            return self._exactly(int(headers.get("content-length", 0)))
        parts = []
        while size := int(self._line(), 16):
            parts.append(self._exactly(size))
            self._line()
        self._line()
        return b"".join(parts)

    def _line(self):
        line = self.rfile.readline()
        if not line.endswith(b"\n"):
            raise EOFError
        return line.decode("latin-1").rstrip("\r\n")

    def _exactly(self, size):
        data = self.rfile.read(size)
        if len(data) < size:
            raise EOFError
        return data

    def _write(self, request, response):
        length = {"Transfer-Encoding": "chunked"} if response.gzip else {"Content-Length": response.size}
        pending = _head(response.status, response.headers | length)
        # The head goes out with the first piece, so all but large files take one write.
        for piece in () if request.method == "HEAD" else _pieces(response, request.fault):
            request.bytes_sent += len(piece)
            self.wfile.write(pending + piece)
            pending = b""
        if pending:
            self.wfile.write(pending)


def _head(status, headers):
    lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    return f"HTTP/1.1 {status} {HTTPStatus(status).phrase}\r\n{lines}\r\n".encode("latin-1")


def _pieces(response, fault):
    blob = response.blob
    content, span = (blob.content, response.span) if blob else (response.body, range(response.size))
    if response.gzip:
        packed = gzip.compress(_garbled(content)) if fault is Fault.WRONG_BYTES else blob.gzipped
        content = b"%x\r\n%b\r\n0\r\n\r\n" % (len(packed), packed)
        span = range(len(content))
    if fault is Fault.CUT_BODY:
        span = span[: len(span) // 2]
    pieces = chunks(content, span)
    if fault is Fault.WRONG_BYTES and not response.gzip:
        yield _garbled(next(pieces))
    yield from pieces


def _garbled(data):
    return bytes([data[0] ^ 1]) + data[1:]
