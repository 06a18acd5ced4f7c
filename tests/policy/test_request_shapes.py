"""Which requests a grant takes for the same."""

import pytest

from tabwarden.policy.bodies import body_fields
from tabwarden.policy.request_shapes import Fields, shape_of

pytestmark = pytest.mark.safety

MANY = "&".join(f"{'x' * length}=1" for length in range(1, 80))


def shape(body):
    return shape_of(Fields(body_fields(body.encode(), "")).terms)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("title=Delete+me&id=7", "id=8&title=Publish"),
        ("task=Buy+milk&action_items=none", "task=Call+Jo&action_items=two"),
        ("rows[0][a]=1", "rows[0][a]=1&rows[1][a]=2"),
        ('{"tags": [], "n": 1}', '{"tags": ["a", "b"], "n": 2}'),
        ("state=a81f3c9e77&csrf=a1", "state=0b44d1c2aa&csrf=b2"),
        ("hello", "goodbye"),
    ],
)
def test_data_does_not_count(one, other):
    assert shape(one) == shape(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("title=a", "title=a&action-publish=1"),
        ("title=a&draft=1", "title=a"),
        ("action=save", "action=delete"),
        ("cmd=step+1234", "cmd=step+5678"),
        ("_method=PATCH", "_method=DELETE"),
        ("commit=Save+draft", "commit=Go+live"),
        ("post[status]=draft", "post[status]=publish"),
        ("task=article.apply", "task=article.trash"),
        ("publish=0", "publish=1"),
        ("x=keep", "x=delete"),
        ('{"variables": {"input": {"hidden": true}}}', '{"variables": {"input": {"hidden": false}}}'),
        ('["typing", {}]', '["post", {}]'),
        pytest.param(MANY, f"{MANY}&zz=1", id="past those that are kept"),
    ],
)
def test_a_field_or_a_choice_of_operation_does(one, other):
    assert shape(one) != shape(other)


def test_no_secret_is_kept():
    kept = " ".join(shape("password=delete&cmd=pay+4111111111111111"))
    assert "delete" not in kept and "4111111111111111" not in kept
