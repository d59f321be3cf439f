import pytest

from package_index import PackageIndex


@pytest.fixture
def index(tmp_path, monkeypatch):
    return PackageIndex(tmp_path, monkeypatch)
