import pytest


@pytest.fixture(autouse=True)
def on_the_fake(fake):
    pass
