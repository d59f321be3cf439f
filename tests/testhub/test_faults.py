import hashlib
from contextlib import suppress

import httpx2
import pytest
from huggingface_hub import errors
from huggingface_hub.utils import parse_ratelimit_headers

from testhub import Fault

TEXT = b"0123456789" * 10
INFO = "/api/models/org/m"


@pytest.fixture(autouse=True)
def repo(hub):
    return hub.add_repo("org/m", {"plain": TEXT, "large": TEXT}, lfs=["large"])


@pytest.fixture
def fetch(http):
    return lambda path, **options: http(f"/org/m/resolve/main/{path}", follow_redirects=True, **options)


def test_quota_is_kept_for_each_user_and_bucket(hub, api, http, fetch):
    hub.set_quota(api=2, resolvers=1)
    limits = parse_ratelimit_headers(http(INFO).headers)
    assert (limits.resource_type, limits.remaining, limits.limit, limits.window_seconds) == ("api", 1, 2, 300)
    assert [http(INFO).status_code for _ in range(2)] == [200, 429]
    assert fetch("large").content == TEXT
    assert fetch("large").status_code == 429
    api.model_info("org/m")
    api.model_info("org/m")
    with pytest.raises(errors.HfHubHTTPError, match="reached your 'api' rate limit"):
        api.model_info("org/m")


def test_the_client_waits_out_a_window(hub, api):
    hub.set_quota(api=1, window=1)
    api.model_info("org/m")
    assert [model.id for model in api.list_models()] == ["org/m"]
    # A slow machine may reach the next window unaided.
    assert [request.status for request in hub.requests] in ([200, 429, 200], [200, 200])


def test_times_match_and_after(hub, http):
    hub.inject(Fault.SERVER_ERROR, times=4, match="GET /api/models/org", after=1)
    assert http("/api/models").status_code == 200
    assert [http(INFO).status_code for _ in range(6)] == [200, 500, 502, 503, 504, 200]
    hub.inject(Fault.TOO_MANY_REQUESTS, times=None)
    assert [http(INFO).headers["Retry-After"] for _ in range(3)] == ["0"] * 3
    hub.clear_faults()
    assert http(INFO).status_code == 200


@pytest.mark.parametrize(("path", "gzip"), [("plain", False), ("plain", True), ("large", False)])
def test_body_faults_wait_for_a_body(hub, fetch, path, gzip):
    hub.gzip = gzip
    hub.inject(Fault.CUT_BODY)
    hub.inject(Fault.WRONG_BYTES)
    with pytest.raises(httpx2.RemoteProtocolError, match="complete message body"):
        fetch(path)
    wrong = fetch(path).content
    assert len(wrong) == len(TEXT) and wrong != TEXT
    assert fetch(path).content == TEXT
    assert hub.downloads() == {hashlib.sha256(TEXT).hexdigest(): 1}


def test_a_reset_is_a_real_one(hub, http):
    hub.inject(Fault.RESET)
    with pytest.raises(httpx2.ReadError, match="reset"):
        http(INFO)
    assert [(request.status, request.fault) for request in hub.requests] == [(0, Fault.RESET)]


def test_a_stall_outlasts_the_timeout_and_blocks_nobody_else(hub, http):
    hub.inject(Fault.STALL)
    with pytest.raises(httpx2.ReadTimeout):
        http(INFO, timeout=0.2)
    assert http(INFO).status_code == 200


def test_only_cdn_links_expire(hub, fetch):
    hub.inject(Fault.EXPIRED_LINK)
    assert [fetch(path).status_code for path in ("plain", "large", "large")] == [200, 403, 200]


def test_the_client_follows_a_foreign_link_with_its_token(hub, api):
    hub.add_repo("org/other")
    hub.page_size = 1
    hub.inject(Fault.FOREIGN_NEXT_LINK)
    with pytest.raises(errors.HfHubHTTPError):
        list(api.list_models())
    assert (hub.requests[-1].bucket, hub.requests[-1].authorization) == ("cdn", "Bearer hf_bot")


def test_chaos_is_mixed_and_follows_its_seed(hub, fetch):
    hub.stall_seconds = 0

    def run():
        hub.requests.clear()
        hub.chaos(rate=0.4, seed=1)
        for _ in range(100):
            with suppress(httpx2.TransportError):
                fetch("large")
        return [request.fault for request in hub.requests]

    faults = run()
    assert set(faults) == {None, *Fault} - {Fault.LOST_RESPONSE, Fault.FOREIGN_NEXT_LINK}
    assert 0.5 < faults.count(None) / len(faults) < 0.7
    assert run() == faults


def test_the_hook_runs_before_the_answer(hub, repo, fetch):
    hub.on_request = lambda request: request.bucket == "resolvers" and repo.commit({"plain": b"new"})
    assert fetch("plain").content == b"new"
