import pytest

UNDO = "api/cart/undo"


@pytest.fixture
def project(checkout):
    checkout.promises({"api/account/join": "far away", "api/cart/pay": "next door", UNDO: None})
    return checkout.write(
        {
            f"outcomes/{UNDO}/prompt.md": "# I can undo\n\n```\n{{ twice }}\n```\n",
            "outcomes/api/helpers/login.sh": "log_in() { :; }\n",
            "outcomes/api/helpers/.env.local": "OTHER=swordfish\n",
            "outcomes/api/helpers/long.sh": "filler\n" * 9000,
            "outcomes/api/.env": "PASSWORD=hunter2\n",
        }
    )


@pytest.mark.parametrize(
    ("runner_type", "contract"),
    [
        ("tap", "`ok - cart/undo`"),
        ("custom", "/outcome-results/cart/undo/passed"),
        ("playwright", f"outcomes/{UNDO}/undo.spec.ts"),
        ("pytest", "def test_undo(base_url)"),
        ("mcp", "fail_under: B"),
    ],
)
def test_the_brief_holds_the_promise_the_contract_and_the_checks(project, runner_type, contract):
    brief = project.promises({}, runner_type=runner_type).seal("outcomes", "translate", UNDO).out
    checks = [
        "seal check",
        *(f"seal outcomes {command} {UNDO}" for command in ("run --reset", "vet", "review")),
    ]
    for expected in (
        "````markdown\n# I can undo\n\n```\n{{ twice }}",
        contract,
        "PASSWORD",
        "next door",
        *checks,
    ):
        assert expected in brief
    for absent in ("hunter2", "swordfish", "far away", "filler"):
        assert absent not in brief


def test_helpers_and_the_runner_are_quoted_and_nothing_is_written(project):
    before = sorted(project.root.rglob("*"))
    brief = project.seal("outcomes", "translate", UNDO, "--json").json["brief"]
    for expected in ("log_in()", "helpers/long.sh`: too long", 'echo "ok - $name"'):
        assert expected in brief
    assert sorted(project.root.rglob("*")) == before


def test_replacing_a_translation_needs_rewrite_and_shows_it(project):
    refused = project.seal("outcomes", "translate", "api/cart/pay")
    assert (refused.code, "--rewrite" in refused.err) == (1, True)
    project.seal("outcomes", "quarantine", "api/cart/pay", "races the feed")
    brief = project.seal("outcomes", "translate", "api/cart/pay", "--rewrite").out
    replaced = brief.partition("## What you are replacing")[2].partition("## The runner")[0]
    assert "next door" in replaced
    assert "races the feed" in replaced
    assert "next door" not in project.seal("outcomes", "translate", UNDO).out


def test_the_commands_name_a_tree_that_is_not_the_default(project):
    (project.root / "outcomes").rename(project.root / "gate")
    assert (
        "`seal check --outcomes-dir gate`"
        in project.seal("outcomes", "translate", "--outcomes-dir=gate", UNDO).out
    )


@pytest.mark.parametrize(
    ("path", "text", "said"),
    [("seal-test-config.json", "{}", "no runner"), (f"{UNDO}/prompt.md", "x", "headline")],
)
def test_there_is_no_brief_without_a_runner_or_a_promise(project, path, text, said):
    ran = project.write({f"outcomes/{path}": text}).seal("outcomes", "translate", UNDO)
    assert (ran.code, said in ran.err) == (1, True)
