import pytest

from tabwarden.policy.writes import Write


@pytest.mark.parametrize(
    ("page", "destination", "passes"),
    [
        ("https://shop.example", "https://stats.other.example", True),
        ("https://shop.example", "https://stats.shop.example", False),
        ("https://xn--bcher-kva.example", "https://www.xn--bcher-kva.example", False),
        ("https://www.xn--bcher-kva.example", "https://xn--bcher-kva.example", False),
        ("https://xn--a.example", "https://xn--a.example", False),
    ],
)
def test_only_a_beacon_to_another_party_is_foreign_beacon(page, destination, passes):
    beacon = Write(id="1", tab_id=1, method="POST", url=f"{destination}/collect", resource="Ping")
    assert beacon.is_foreign_beacon([page]) == passes
