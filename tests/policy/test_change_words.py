"""The table of words that name a change."""

import pytest

from tabwarden.change_words import change_words, destructive_words, split_words


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Remove Jo", {"remove"}),
        ("/members?op=remove&id=41", {"remove"}),
        ("/api/deleteUser", {"delete"}),
        ("/api/bulkDELETERows", {"delete"}),
        ("cancel_order", {"cancel"}),
        ("/revoke-key/7", {"revoke"}),
        ("/deleteuser.php", {"delete"}),
        ("?do=itemdelete", {"delete"}),
        ("del7", {"del"}),
        ("%64elete", {"delete"}),
        ("De\u00adlete", {"delete"}),
        ("Sign out", {"signout"}),
        ("Save and publish", {"save", "publish"}),
        ("Eintrag LÖSCHEN", {"loschen"}),
        ("/l%C3%B6schen", {"loschen"}),
        ("Удалить запись", {"удалить"}),
        ("この行を削除する", {"削除"}),
        ("삭제하기", {"삭제"}),
        ("Deleted items, deletion, removal, cancellation, cancelled, approved", set()),
        ("model delta delivery bank dropdown address payload", set()),
        ("", set()),
    ],
)
def test_the_change_words_of_a_text(text, words):
    assert change_words(text) == words


def test_destructive_words_are_those_that_take_something_away():
    assert destructive_words("save, delete, approve, cancel, reset") == {"delete", "cancel", "reset"}


def test_a_text_is_split_at_humps_digits_and_marks():
    assert split_words("getHTTPRoute_by-id7é") == ["get", "http", "route", "by", "id", "e"]
