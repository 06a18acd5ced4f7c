import pytest

from tests.support.processes import scratch_folder


@pytest.fixture
def home(tmp_path):
    return tmp_path / "a home"


@pytest.fixture
def scratch():
    with scratch_folder() as folder:
        yield folder
