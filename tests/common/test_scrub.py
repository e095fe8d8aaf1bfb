import base64
import binascii
import html
import json
import random
import re
import shlex
from urllib.parse import quote, quote_plus
from xml.sax.saxutils import escape

import pytest

from seal.common.scrub import Scrubber
from seal.common.streaming import ScrubbedStream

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
        lambda text: re.sub("%..", lambda code: code[0].lower(), quote(text)),
        lambda text: quote(quote(text, safe="")),
        lambda text: quote(json.dumps(text)[1:-1]),
        lambda text: quote(text, encoding="latin-1"),
        lambda text: html.escape(json.dumps(text)[1:-1]),
        lambda text: html.escape(html.escape(text)),
        lambda text: "".join(f"&#{ord(c)};" for c in text),
        lambda text: "".join(f"\\u{ord(c):04X}" for c in text),
        lambda text: "".join(f"\\{byte:03o}" for byte in text.encode()),
        lambda text: ascii(text)[1:-1],
        re.escape,
        lambda text: text.replace("'", "''").replace('"', '""'),
        lambda text: text.encode().hex(),
        lambda text: text.encode().hex(" ").upper(),
        lambda text: text.encode().hex(":"),
        lambda text: str(list(text.encode()))[1:-1],
        lambda text: text.encode().decode("latin-1"),
        lambda text: binascii.b2a_qp(text.encode()).decode(),
        lambda text: base64.b32encode(text.encode()).decode(),
        lambda text: base64.b64encode(text.encode("utf-16-le")).decode(),
        lambda text: quote(base64.b64encode(text.encode())),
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
    assert scrubber.text("web | second-line\r\nweb | {} first-line.") == "web | ***\r\nweb | {} ***."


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


TOKEN = "sk_live_9fQ2xB7mN3vRt8"


@pytest.mark.parametrize(
    "between",
    [
        "\n",
        "\r\n        ",
        "\\\n  ",
        "\n          web │ ",
        "\nseal_tests_r… │ E       ",
        "\x1b[0m\n\x1b[1m\x1b[31mE   ",
        "\n+ ",
        "\n> ",
        "\nweb-1  | ",
        "\n[api] 2030-01-01 10:00:00,123 INFO ",
        "   │\n│ ",
        "' +\n  '",
        "=\r\n",
    ],
)
def test_a_value_is_masked_wherever_a_line_breaks_it_and_the_margin_stays(between):
    scrubber = Scrubber([TOKEN])
    for place in range(1, len(TOKEN)):
        scrubbed = scrubber.text(f"key ({TOKEN[:place]}{between}{TOKEN[place:]}).")
        assert re.sub(r"[*'\\ ]", "", scrubbed) == re.sub(r"['\\ ]", "", f"key ({between}).")


@pytest.mark.parametrize(
    ("on", "off"),
    [("\x1b[7m", "\x1b[27m"), ("\x1b[01;31m\x1b[K", "\x1b[m\x1b[K"), ("<ins>", "</ins>"), ("\u200b", "")],
)
def test_highlighting_inside_a_value_hides_nothing_and_is_kept(on, off):
    shown = f"a {TOKEN[:9]}{on}{TOKEN[9]}{off}{TOKEN[10:]} b"
    assert Scrubber([TOKEN]).text(shown) == f"a ***{on}{off} b"
    assert Scrubber([TOKEN]).text(json.dumps(shown)).replace("***", "") == json.dumps(f"a {on}{off} b")


@pytest.mark.parametrize("codec", ["utf-16-le", "utf-16-be"])
def test_utf_16_is_masked(codec):
    assert Scrubber([SECRET]).data(SECRET.encode(codec)).strip(b"\0") == b"***"


@pytest.mark.parametrize("size", [90, 3000])
@pytest.mark.parametrize("before", [b"", b"a", b"ab"])
def test_wrapped_base64_is_masked(size, before):
    value = random.Random(size).randbytes(size).hex()
    left = Scrubber([value]).data(base64.encodebytes(before + value.encode()))
    assert len(left.replace(b"***", b"").replace(b"\n", b"")) <= 8


def test_any_long_piece_of_a_value_is_masked():
    value = base64.b64encode(random.Random(1).randbytes(3000)).decode()
    scrubber = Scrubber([value])
    for place in range(1000, 1016):
        pad = "." * (place % 9)
        assert scrubber.text(f"{pad}({value[place : place + 12]})") == f"{pad}(***)"


def test_a_token_is_masked_in_either_case():
    assert Scrubber([TOKEN]).text(f"{TOKEN.lower()} {TOKEN.upper()}") == "*** ***"


def test_the_password_of_a_connection_string_is_masked_alone():
    assert Scrubber(["Server=db;Password=tr0ub4dor;"]).text("bad login tr0ub4dor") == "bad login ***"


@pytest.mark.parametrize("value", ["'\"'\\", "пароль", "!@#$%^&*", "=" * 12, "100%25a\\nb&amp;"])
def test_an_odd_value_is_masked(value):
    assert Scrubber([value]).text(f"a {value} b") == "a *** b"


def test_an_ordinary_log_is_left_alone():
    secrets = [
        "postgres://app:tr0ub4dor@db.shop.internal:5432/orders",
        "https://hooks.example.com/T04/9fQ2xB7mN3vRt8",
        "shop-api-dev-password",
        "-----BEGIN KEY-----\nabc\n--------------------\n",
        "123",
        "nopass",
    ]
    log = (
        "connecting to db.shop.internal:5432 as postgres://app:xxx@db.shop.internal:5432/orders\n"
        "GET https://hooks.example.com/ from shop-api-dev-7d9f, 1 2 3, 41234 ms, no pass, abcd\n"
        "SHOP_API_DEV_PASSWORD is set\n" + "-" * 40
    )
    assert Scrubber(secrets).text(log) == log


def test_a_stream_is_scrubbed_wherever_it_is_cut():
    data = b"line\n" * 70 + f"web │ {TOKEN[:9]}\nweb │ {TOKEN[9:]}\n".encode() + b"line\n" * 70
    for size in (1, 7, 300):
        stream = ScrubbedStream(lambda: Scrubber([TOKEN]))
        shown = b"".join(stream.feed(data[start : start + size]) for start in range(0, len(data), size))
        assert shown and shown + stream.flush() == Scrubber([TOKEN]).data(data) != data


def test_a_line_waits_only_when_it_ends_inside_a_value():
    source = iter([b"first\n", f"key {TOKEN[:9]}\n".encode(), f"E  {TOKEN[9:]}\n".encode()])
    lines = ScrubbedStream(lambda: Scrubber([TOKEN])).lines(source)
    assert (next(lines), source.__length_hint__()) == (b"first", 2)
    assert list(lines) == [b"key ***", b"E  ***"]


@pytest.mark.parametrize(
    ("secret", "part"),
    [
        ("https://maps.test/v1?key=pelican&lang=english", "pelican"),
        ("https://maps.test/v1?lang=english&t=Rk4wPz81", "Rk4wPz81"),
        ("https://Rk4wPz81@errors.test/english", "Rk4wPz81"),
        ("https://hooks.test/english/Rk4wPz81", "Rk4wPz81"),
        ("Bearer Rk4wPz81", "Rk4wPz81"),
        ("english:Rk4wPz81", "Rk4wPz81"),
        (base64.b64encode(b"english:Rk4wPz81").decode(), "Rk4wPz81"),
        ("Basic " + base64.b64encode(b"english:Rk4wPz81").decode(), "Rk4wPz81"),
        (json.dumps({"auth": base64.b64encode(b"english:Rk4wPz81").decode()}), "Rk4wPz81"),
    ],
)
def test_a_short_credential_inside_a_value_is_masked_alone(secret, part):
    assert Scrubber([secret]).text(f"refused {part} in english") == "refused *** in english"


@pytest.mark.parametrize("spell", [list, " ".join, lambda text: json.dumps(list(text), indent=2)])
def test_a_list_of_characters_is_masked(spell):
    assert not re.search(r"\w", Scrubber(["Rk4#Pz81"]).text(str(spell("Rk4#Pz81"))))


@pytest.mark.parametrize("margin", ["", "web │ "])
@pytest.mark.parametrize(
    "dump",
    [
        "000000 74 6f 6b 65 6e 3d 2e 2e 2e 2e 2e 2e 52 6b 34 23  >token=......Rk4#<\n000010 50 7a 38 31  >Pz81<",
        "00000000  74 6f 6b 65 6e 3d 2e 2e  2e 2e 2e 2e 52 6b 34 23  |token=......Rk4#|\n"
        "00000010  50 7a 38 31    |Pz81|",
        "00000000: 746f 6b65 6e3d 2e2e 2e2e 2e2e 526b 3423  token=......Rk4#\n00000010: 507a 3831    Pz81",
        "0000000 6f74 656b 3d6e 2e2e 2e2e 2e2e 6b52 2334\n0000010 7a50 3138",
        "0000000   t   o   k   e   n   =   .   .   .   .   .   .   R   k   4   #\n0000020   P   z   8   1",
    ],
)
def test_a_value_across_the_rows_of_a_dump_is_masked(dump, margin):
    text = "".join(f"{margin}{line}\n" for line in ("sent", *dump.split("\n"), "done"))
    assert Scrubber(["another-value"]).text(text) == text
    masked = Scrubber(["Rk4#Pz81"]).text(text)
    assert not re.search(r"R|P|52|7a", masked) and "sent" in masked and "done" in masked
