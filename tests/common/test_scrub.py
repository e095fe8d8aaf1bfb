import base64
import html
import json
import shlex
from urllib.parse import quote, quote_plus
from xml.sax.saxutils import escape

import pytest

from seal.common.scrub import Scrubber

SECRET = 'pä$s/w<o>rd &"it\'s"\\?~'


@pytest.mark.parametrize(
    "spell",
    [
        str,
        escape,
        html.escape,
        quote,
        quote_plus,
        lambda text: json.dumps(text)[1:-1],
        lambda text: json.dumps(text, ensure_ascii=False)[1:-1],
        lambda text: json.dumps(json.dumps(text))[3:-3],
        lambda text: repr(text)[1:-1],
        lambda text: repr(text.encode())[2:-1],
        lambda text: shlex.quote(text)[1:-1],
        lambda text: base64.b64encode(text.encode()).decode(),
        lambda text: base64.urlsafe_b64encode(text.encode()).decode(),
    ],
)
def test_each_spelling_is_masked(spell):
    assert Scrubber([SECRET]).text(f"got [{spell(SECRET)}]") == "got [***]"


@pytest.mark.parametrize("user", ["a", "ab", "abc"])
def test_a_value_inside_a_basic_header_is_masked(user):
    header = base64.b64encode(f"{user}:correct-horse".encode())
    assert len(Scrubber(["correct-horse"]).data(header).replace(b"***", b"")) <= len(header) - 16


def test_lines_of_a_value_are_masked_one_by_one():
    scrubber = Scrubber(["{\n  first-line\n  second-line\n}\n"])
    assert (
        scrubber.text("web | {\nweb | first-line\r\nweb | second-line") == "web | {\nweb | ***\r\nweb | ***"
    )


def test_the_password_of_a_url_is_masked_alone():
    assert Scrubber(["postgres://app:p%40ssword@db/app"]).text("bad login p@ssword") == "bad login ***"


def test_values_that_overlap_leave_nothing_behind():
    assert Scrubber(["abcdefgh", "efghijkl", "cdefgh"]).text("<abcdefghijkl>") == "<***>"


def test_a_short_value_is_masked_as_a_word_and_a_tiny_one_is_not():
    scrubber = Scrubber(["dev", "1", ""])
    assert scrubber.text(r"dev device 1 pw=dev\ndev") == r"*** device 1 pw=***\n***"


def test_all_else_is_kept_byte_for_byte():
    assert Scrubber(["secret"]).data(b"\xff\0secret\r\n") == b"\xff\0***\r\n"
    assert Scrubber(["secret"]).text("\udcff secret") == "\udcff ***"


@pytest.mark.parametrize(
    ("shown", "masked"),
    [
        ("assert 'a' == 'sk_live_9fQ2...Rt8Kd1Zp6Hw4Y'", "assert 'a' == '***...***'"),
        ("'Bearer sk_live_9fQ2x…'", "'Bearer ***…'"),
        ("'sk_li[19 chars]1Zp6Hw4Y' != 'a'", "'sk_li[19 chars]***' != 'a'"),
        ("starting... sk_live is a prefix", "starting... sk_live is a prefix"),
    ],
)
def test_the_ends_of_a_shortened_value_are_masked(shown, masked):
    assert Scrubber(["sk_live_9fQ2xB7mN3vRt8Kd1Zp6Hw4Y"]).text(shown) == masked


def test_it_says_whether_a_text_shows_a_value():
    scrubber = Scrubber(["tide pool/42"])
    assert scrubber.holds("GET /?key=tide%20pool%2F42")
    assert not scrubber.holds("GET /?key=***")
