"""What a run leaves behind and shows, when its tests print a secret."""

import base64
import gzip
import re

from tests.stores import with_store

SECRET = "key_live_7Hq2mZx9Lp4W"


def test_no_result_record_or_report_holds_it(checkout):
    with_store(checkout, "").write({"outcomes/api/.env": "KEY=vault://db\n", "Tiltfile": None})
    checkout.write({"store/shop-dev/db": SECRET, ".gitignore": "store\ncalls.log\n"})
    checkout.promises(
        {
            "api/keys/coloured": 'echo "$KEY" | grep --color=always 7Hq; false',
            "api/keys/wrapped": "echo \"$KEY\" | fold -w 7 | sed 's/^/E   /'; false",
            "api/keys/packed": 'echo "the body was $(echo "$KEY" | gzip | base64)."; false',
            "api/keys/closed": r"printf '\050\265\057\375 packed\n'; false",
        }
    ).commit()
    ran = checkout.seal("outcomes", "run", "--all")
    assert ran.code == 1
    assert "`log.txt` for api/keys/closed was left out: it is packed" in " ".join((ran.out + ran.err).split())

    shown = [
        ran,
        *(checkout.seal("outcomes", "explain", f"api/keys/{name}") for name in ("coloured", "wrapped")),
    ]
    shown += [checkout.seal("outcomes", "report", "--format", kind) for kind in ("html", "markdown", "junit")]
    assert all("***" in each.out for each in shown[1:])
    kept = [path for name in ("tests-results", ".workspace") for path in (checkout.root / name).rglob("*")]
    everything = "".join(each.out + each.err for each in shown).encode()
    everything += b"".join(path.read_bytes() for path in kept if path.is_file())
    assert not re.search(rb"7Hq|mZx|Lp4W", re.sub(rb"H4sI\S+", b"", everything))
    bodies = re.findall(rb"H4sI[\w+/=]+", everything)
    assert {gzip.decompress(base64.b64decode(body)) for body in bodies} == {b"***\n"}
