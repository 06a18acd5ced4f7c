"""Which changes that a field makes to typed text leave its value the same."""

import pytest

from tabwarden.page.formatting import is_reformatting

SAME = [
    ("5551234567", "(555) 123-4567"),
    ("555-123-4567", "5551234567"),
    ("sw1a1aa", "SW1A 1AA"),
    ("1225", "12/25"),
    ("1250.5", "$1,250.50"),
    (" Ada ", "Ada"),
]
OTHER = [
    ("12.50", "1250"),
    ("1250", "12.50"),
    ("12,50", "1250"),
    ("12.50", "13"),
    ("-5", "5"),
    ("-12345678", "12345678"),
    ("007", "7"),
    ("1/2", "12"),
    ("Ada Lovelace", "AdaLovelace"),
    ("Lovelace", "Love"),
    ("Zoë", "Zo"),
    ("Ada", ""),
]


@pytest.mark.parametrize(("typed", "held"), SAME + OTHER)
def test_only_case_grouping_and_the_writing_of_an_amount_are_formatting(typed, held):
    assert is_reformatting(typed, held) == ((typed, held) in SAME)
