"""Projects with a failure on record, and the evidence that a cluster would have left for it."""

SLUG = "api/items/done"
STORE = "def mark(number):\n    return items[number]\n"
TRACEBACK = """Traceback (most recent call last):
  File "/app/src/store.py", line 2, in mark
    return items[number]
KeyError: 7
"""
PNG = bytes.fromhex(
    "89504e470d0a1a0a0000000d4948445200000001000000010802000000907753de"
    "0000000c49444154789c63f8cfc0000003010100c9fe92ef0000000049454e44ae426082"
)
UNRULY = "<script>alert(1)</script> ]]> & | `x` [a](http://x.test) @team 100% \x1b[31m\ufffe é"


def run_suite(checkout, tests, *flags):
    """Commit `{slug: script}` beside a service, and run it."""
    checkout.write({"services/api/src/store.py": STORE}).promises(tests).commit()
    return checkout.seal("outcomes", "run", "--all", *flags)


def leave(checkout, files, slug=SLUG):
    checkout.write({f"tests-results/outcomes/{slug}/{name}": data for name, data in files.items()})
