from pathlib import Path

import pytest

from tabwarden.browser.documents import RefNumbers


def test_each_bridge_counts_on_until_the_low_numbers_are_long_unused(tmp_path):
    file = tmp_path / "refs.json"
    first, second, third, fourth = (RefNumbers(file).take(amount) for amount in (5, 2_000_000, 5, 5))
    assert first == fourth == range(1, 6)
    assert first[-1] < second[0] and second[-1] < third[0]


def test_a_file_of_format_1_is_read(tmp_path):
    file = tmp_path / "refs.json"
    file.write_bytes((Path(__file__).parent / "files" / "refs-1.json").read_bytes())
    assert RefNumbers(file).take(1)[0] == 3311


@pytest.mark.parametrize("text", ["", "[]", '{"last": -4}', '{"last": 1e30}'])
def test_a_spoilt_file_does_not_stop_a_bridge(tmp_path, text):
    (tmp_path / "refs.json").write_text(text)
    assert RefNumbers(tmp_path / "refs.json").take(2) == range(1, 3)
