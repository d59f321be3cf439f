"""The real client, able to reach the test Hub and nothing else."""

import socket

import pytest
from huggingface_hub import HfApi, constants, get_session

from testhub import Hub


@pytest.fixture
def hub(monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", True)
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_XET", True)
    look_up, strays = socket.getaddrinfo, []

    def only_this_hub(host, port, *rest, **options):
        if f"http://{host}:{port}" not in (hub.url, hub.cdn_url):
            strays.append((host, port))
            raise OSError(f"{host}:{port} is not the test Hub")
        return look_up(host, port, *rest, **options)

    with Hub() as hub:
        monkeypatch.setattr(socket, "getaddrinfo", only_this_hub)
        hub.add_user("bot", token="hf_bot")
        yield hub
    assert not strays


@pytest.fixture
def api(hub):
    return HfApi(endpoint=hub.url, token="hf_bot")


@pytest.fixture
def anonymous(hub):
    return HfApi(endpoint=hub.url, token=False)


@pytest.fixture
def http(hub):
    """One raw request through the real client's connection pool, with no retry or redirect."""

    def send(path, method="GET", **options):
        url = path if path.startswith("http") else hub.url + path
        return get_session().request(method, url, **{"follow_redirects": False, "timeout": 10, **options})

    return send


@pytest.fixture
def download(api, tmp_path):
    def read(repo_id, path, **options):
        with open(api.hf_hub_download(repo_id, path, cache_dir=tmp_path, **options), "rb") as file:
            return file.read()

    return read
