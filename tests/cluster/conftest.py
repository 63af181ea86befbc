import pytest

from tests.cluster.hosts import Lan, can_make_hosts


@pytest.fixture
def lan(tmp_path):
    if not can_make_hosts():
        pytest.skip("needs root, and Linux with unshare, nsenter and ip")
    with Lan(tmp_path) as network:
        yield network
