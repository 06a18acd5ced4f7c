import pytest

from tabwarden import TabwardenError
from tabwarden.client.transport import decode


@pytest.mark.parametrize(("status", "body"), [(500, b"Internal Server Error"), (200, b"")])
def test_an_answer_cut_off_by_a_shutdown_says_that_the_request_may_have_run(status, body):
    with pytest.raises(TabwardenError, match="may or may not have run"):
        decode("tabwarden", status, body)
