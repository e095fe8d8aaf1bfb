"""What a test's digest depends on, and what it does not."""

import pytest

from seal.engine.tree.digest import Digests

RUNNER = {"name": "g", "runner_type": "custom", "dockerfile": "images/Dockerfile"}


def digest(checkout):
    tree = checkout.tree
    return Digests(tree).of(tree.outcomes["g/e/it"])


@pytest.mark.parametrize(
    ("context", "edit", "changes"),
    [
        ("g", {"g/e/it/test.sh": "other"}, True),
        ("g", {"g/e/it/test.sh": None, "g/e/it/renamed.sh": "true\n"}, True),
        ("g", {"images/Dockerfile": "FROM other"}, True),
        ("g", {"images/tool.sh": "other"}, False),
        ("images", {"images/tool.sh": "other"}, True),
        (".", {"images/tool.sh": "other"}, True),
        (".", {"g/e/next/test.sh": "other"}, False),
        (".", {"g/e/it/prompt.md": "# Reworded", "g/e/it/quarantine.md": "Flaky."}, False),
    ],
)
def test_an_edit_under_a_custom_runner(checkout, context, edit, changes):
    checkout.promises({"g/e/it": "true", "g/e/next": "true"})
    config = {"runner": [RUNNER | {"dockerfile_context": context}]}
    checkout.write({"outcomes/seal-test-config.json": config, "outcomes/images/Dockerfile": "FROM one"})
    before = digest(checkout)
    assert (digest(checkout.write({f"outcomes/{p}": text for p, text in edit.items()})) != before) is changes


def test_a_link_to_a_directory_that_is_pointed_at_another(checkout):
    checkout.promises({"g/e/it": "true"}).write(
        {"outcomes/seal-test-config.json": None, "a/x": "", "b/x": ""}
    )
    link, digests = checkout.root / "outcomes/g/e/it/data", set()
    for target in "ab":
        link.unlink(missing_ok=True)
        link.symlink_to(checkout.root / target)
        digests.add(digest(checkout))
    assert len(digests) == 2
