from contextlib import closing
from http.client import HTTPConnection

import pytest

from testhub import Fault, Hub


def connect(hub):
    return HTTPConnection(hub.url.removeprefix("http://"), timeout=10)


def test_one_connection_carries_many_requests():
    with Hub() as hub, closing(connect(hub)) as connection:
        hub.add_repo("org/m", {"plain": b"text"})
        sockets = set()
        for method, path, body, status in [
            ("HEAD", "/org/m/resolve/main/plain", None, 307),
            ("POST", "/api/models/org/m/paths-info/main", iter([b"paths=", b"plain"]), 200),
            ("GET", "/nowhere", None, 404),
        ]:
            connection.request(method, path, body)
            response = connection.getresponse()
            response.read()
            assert response.status == status
            sockets.add(connection.sock)
        assert len(sockets) == 1
        assert hub.requests[1].body == b"paths=plain"


def test_leaving_ends_open_connections():
    with Hub() as hub:
        hub.inject(Fault.STALL, after=1)
        connection = connect(hub)
        connection.request("GET", "/api/models")
        connection.getresponse().read()
        connection.request("GET", "/api/models")
    with closing(connection), pytest.raises(ConnectionError):
        connection.getresponse()


def test_a_failing_hook_fails_the_test():
    with pytest.raises(ZeroDivisionError), Hub() as hub, closing(connect(hub)) as connection:
        hub.on_request = lambda request: 1 / 0
        connection.request("GET", "/api/models")
        connection.getresponse()
    assert hub.requests[0].status == 500


def test_commit_ids_follow_content_and_not_time():
    first, same, other = (Hub().add_repo("org/m", {"plain": text}).sha for text in (b"a", b"a", b"b"))
    assert first == same != other
