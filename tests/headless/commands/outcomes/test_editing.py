import pytest

PAY = "api/cart/pay"


@pytest.fixture
def project(checkout):
    return checkout.promises({PAY: "false", "api/cart/undo": None})


def test_new_starts_a_tree_and_says_what_the_group_needs(checkout):
    ran = checkout.seal("outcomes", "new", PAY, "# je  paie\nmon café")
    assert (checkout.root / f"outcomes/{PAY}/prompt.md").read_text() == "# je paie mon café\n"
    assert ran.code == 0
    assert '{"runner": [{"name": "api"' in ran.out


def test_new_in_a_group_that_runs_needs_nothing(project):
    ran = project.seal("outcomes", "new", "outcomes/api/cart/more/", "more", "--json", cwd="outcomes/api")
    assert (ran.json["needs"], ran.json["paths"]) == ([], ["outcomes/api/cart/more/prompt.md"])
    project.write({"outcomes/api/run": None})
    assert "needs outcomes/api/run" in project.seal("outcomes", "new", "api/a/b", "b").out


@pytest.mark.parametrize(
    ("slug", "headline", "said"),
    [
        (PAY, "other", "already exists"),
        ("api/My Cart/x", "x", "`api/my-cart/x`"),
        ("../a/b", "x", "is not <group>"),
        ("api/x", "x", "is not <group>"),
        ("api/helpers/x", "x", "shared code"),
        ("api/cart/x", " # ", "needs a headline"),
    ],
)
def test_new_refuses_and_changes_nothing(project, slug, headline, said):
    before = project.tree.outcomes
    ran = project.seal("outcomes", "new", slug, headline)
    assert (ran.code, said in ran.err, project.tree.outcomes) == (1, True, before)


def test_quarantine_and_lift(project):
    ran = project.seal("outcomes", "quarantine", PAY, "races the feed")
    assert (ran.code, "code owner" in ran.out) == (0, True)
    assert project.seal("outcomes", "quarantine", PAY, "races the feed").code == 0
    assert project.seal("outcomes", "quarantine", PAY, "another reason").code == 1
    assert project.tree.outcomes[PAY].quarantine == "races the feed"
    ran = project.seal("outcomes", "quarantine", PAY, "--lift", "--json")
    assert ran.json["outcomes"][0]["quarantined"] is False
    assert not (project.root / f"outcomes/{PAY}/quarantine.md").exists()


def test_quarantine_fills_in_an_empty_file(project):
    project.write({f"outcomes/{PAY}/quarantine.md": "\ufeff\n"}).seal("outcomes", "quarantine", PAY, "why")
    assert project.tree.outcomes[PAY].quarantine == "why"


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ([PAY], "needs a reason"),
        ([PAY, "  "], "needs a reason"),
        ([PAY, "# x"], "needs a reason"),
        ([PAY, "--lift"], "not quarantined"),
        ([PAY, "why", "--lift"], "takes no reason"),
        (["api/cart/undo", "why"], "no test yet"),
        (["api/cart/nope", "why"], "names no outcome"),
    ],
)
def test_quarantine_refuses(project, arguments, said):
    ran = project.seal("outcomes", "quarantine", *arguments)
    assert (ran.code, said in ran.err) == (1, True)
    assert not list(project.root.rglob("quarantine.md"))
