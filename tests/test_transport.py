"""The Hub and the package index, behind a company's certificate authority and its proxy."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from company import BEHIND_THE_PROXY, Company
from samples import case
from tokscan._errors import IncompleteError, InputError
from tokscan._hub import Access, HubClient, client
from tokscan._hub.errors import HubDownError
from tokscan._hub.writes import Proposal, WriteError
from tokscan._readers.provision import provide
from tokscan._readers.tokenizers import TOKENIZERS

PROXY_LOGIN = b"HTTP/1.1 407 Proxy Authentication Required\r\nContent-Length: 0\r\n\r\n"


@pytest.fixture
def company(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(client, "_FIRST_CONTACT_TRIES", 1)
    with Company(tmp_path, monkeypatch) as company:
        yield company


@pytest.fixture
def secured(index, company, hub, bot, monkeypatch):
    index.publish("0.30.0")
    hub.add_repo("acme/a", {"tokenizer.json": case("healthy-wordlevel")})
    monkeypatch.setenv("UV_DEFAULT_INDEX", company.secure(company.serve(index.folder)))
    monkeypatch.setenv("HF_ENDPOINT", company.secure(hub.url))


def install():
    return provide(TOKENIZERS, "latest").version


def json_of(response):
    return json.loads(response.read())


def read():
    with HubClient() as hub:
        request = client.Request(f"{hub.access.endpoint}/api/models/acme/a", "api", "acme/a")
        return hub.send(request, json_of)


def write(parent):
    return Proposal(Access.from_environment(), "acme/a", {"note.txt": b"a"}).open(parent, "A title", "")


def comment():
    """A write that huggingface_hub does not retry."""
    Proposal(Access.from_environment(), "acme/a", {}).comment(1, "A comment")


def assert_all_work():
    assert install() == "0.30.0"
    assert write(read()["sha"]) == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("SSL_CERT_FILE", "certificates/company.pem"),
        ("SSL_CERT_DIR", "missing:certificates"),
        ("REQUESTS_CA_BUNDLE", "certificates/company.pem"),
        ("PIP_CERT", "certificates/company.pem"),
        ("PIP_CONFIG_FILE", "own.conf"),
    ],
)
def test_a_company_certificate_is_trusted_wherever_it_is_set(secured, tmp_path, monkeypatch, variable, value):
    (tmp_path / "own.conf").write_text("[global]\ncert = certificates/company.pem\n")
    monkeypatch.setenv("CURL_CA_BUNDLE", "own.conf")  # Another program's bad setting does no harm.
    monkeypatch.setenv(variable, value)
    assert_all_work()


def test_a_certificate_in_the_systems_store_is_enough(secured, company):
    # The mount exists only for the child, so the machine's own store stays as it is.
    lay_over = 'mount --bind "$0" /etc/ssl/certs && exec "$@"'
    private = ["unshare", "--map-root-user", "--mount", "sh", "-c", lay_over, company.certificate.parent]
    if not shutil.which("unshare") or subprocess.run([*private, "true"], capture_output=True).returncode:
        pytest.skip("needs a mount namespace, and /etc/ssl/certs")
    company.certificate.rename(company.certificate.with_name("ca-certificates.crt"))
    script = f"import runpy; runpy.run_path({__file__!r})['assert_all_work']()"
    search_path = os.pathsep.join(sys.path)
    subprocess.run(
        [*private, sys.executable, "-c", script], env=os.environ | {"PYTHONPATH": search_path}, check=True
    )


def test_an_unknown_authority_is_refused_with_the_remedy(secured):
    for action, error in {install: IncompleteError, read: HubDownError, comment: WriteError}.items():
        with pytest.raises(error, match="set SSL_CERT_FILE to a PEM file") as caught:
            action()
        assert "--system-certs" not in str(caught.value)


@pytest.mark.parametrize(
    ("variable", "value", "cause"),
    [
        ("SSL_CERT_FILE", "missing.pem", "No such file"),
        ("SSL_CERT_FILE", "certificates", "Is a directory"),
        ("SSL_CERT_FILE", __file__, "no PEM certificate"),
        ("SSL_CERT_DIR", "missing", "not a folder"),
    ],
    ids=["missing", "folder", "other text", "missing folder"],
)
def test_a_bad_certificate_setting_is_named(secured, monkeypatch, variable, value, cause):
    monkeypatch.setenv(variable, value)
    HubClient()  # Work on local files makes one, and never connects.
    for action in (install, read):
        with pytest.raises(InputError, match=f"{variable} names .*{cause}.*or unset it"):
            action()


def test_a_socks_proxy_carries_everything(secured, company, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(company.certificate))
    monkeypatch.setenv("ALL_PROXY", company.socks_proxy())
    for variable in ("UV_DEFAULT_INDEX", "HF_ENDPOINT"):
        monkeypatch.setenv(variable, os.environ[variable].replace("127.0.0.1", BEHIND_THE_PROXY))
    assert_all_work()


@pytest.mark.parametrize(
    "proxy", ["socks5://me:hunter2@127.0.0.1:9", "socks5://{http}", "http://me:hunter2@{http}"]
)
def test_a_failing_proxy_is_named(secured, company, monkeypatch, proxy):
    monkeypatch.setenv("HTTPS_PROXY", proxy.format(http=company.answering(PROXY_LOGIN)))
    for action, error in {install: IncompleteError, read: HubDownError, comment: WriteError}.items():
        with pytest.raises(error, match="Check the proxy in HTTPS_PROXY") as caught:
            action()
        assert "hunter2" not in str(caught.value)
    assert caught.value.settled


@pytest.mark.parametrize("proxy", ["socks://me:hunter2@127.0.0.1:9", "http://me:hunter2@127.0.0.1:port"])
def test_a_misspelled_proxy_is_bad_input(company, hub, monkeypatch, proxy):
    monkeypatch.setenv("all_proxy", proxy)
    with pytest.raises(InputError, match=r"all_proxy: write .*socks5h://HOST:PORT") as caught:
        read()
    assert "hunter2" not in str(caught.value)


@pytest.mark.slow
def test_workers_trust_what_only_the_driver_was_told(
    runtimes, scan, company, hub, sql, tmp_path, monkeypatch
):
    hub.add_repo("acme/a", {"tokenizer.json": case("healthy-wordlevel")})
    monkeypatch.setenv("HF_ENDPOINT", company.secure(hub.url))
    (tmp_path / "pip.conf").write_text(f"[install]\ncert = {company.certificate}\n")
    assert scan("acme/a", versions=[runtimes[-1].version]).complete
    assert sql("SELECT status FROM results") == [("ok",)]
