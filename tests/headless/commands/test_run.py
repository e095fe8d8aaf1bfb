import signal

import pytest

from tests.stores import calls, with_store


def test_the_command_gets_the_values_its_own_words_and_its_own_status(checkout):
    with_store(checkout, "DB=vault://db\nURL=k8s://\n").write({"services/api/src/app.py": ""})
    script = 'echo "$DB ${URL-unset} $KEPT $* ${PWD##*/}"; exit 7'
    words = [
        "run",
        "--credentials_env=prod",
        "sh",
        "-c",
        script,
        "sh",
        "--credentials_env",
        "x",
        "--",
        "--help",
    ]
    ran = checkout.spawn(*words, cwd="services/api/src", env={"DB": "stale", "KEPT": "kept"})
    assert (ran.code, ran.out, ran.err) == (
        7,
        "prod-password unset kept --credentials_env x -- --help src\n",
        "",
    )


def test_it_works_in_an_outcome_group_and_leaves_sigpipe_as_a_shell_would(checkout):
    checkout.write({"outcomes/ui/.env": "ACCOUNT=tester\n"})
    ran = checkout.spawn("run", "--", "sh", "-c", "echo $ACCOUNT; kill -PIPE $$", cwd="outcomes/ui")
    assert (ran.code, ran.out) == (-signal.SIGPIPE, "tester\n")


def test_literals_load_nothing_that_only_references_need(checkout):
    with_store(checkout, "LEVEL=info\n")
    ran = checkout.spawn("run", "--", "true", cwd="services/api", env={"PYTHONPROFILEIMPORTTIME": "1"})
    loaded = {line.rpartition("|")[2].strip() for line in ran.err.splitlines()}
    assert (ran.code, "dotenv" in loaded) == (0, True)
    assert not loaded & {"seal.engine.credentials.config", "seal.engine.credentials.calls", "yaml", "rich"}


@pytest.mark.parametrize(
    ("words", "cwd", "reason"),
    [
        ([], "services/api", "no command"),
        (["--credentials_env", "dev", "--"], "services/api", "no command"),
        (["--credentials_env", "--", "false"], "services/api", "needs a value"),
        (["--env", "dev", "--", "false"], "services/api", "no option --env"),
        (["--credentials_env", "stag", "--", "false"], "services/api", "no environment `stag`"),
        (["--", "false"], ".", "Change to one first: services/api."),
    ],
)
def test_misuse_is_explained_before_any_provider_is_called(checkout, words, cwd, reason):
    ran = with_store(checkout, "DB=vault://db\n").seal("run", *words, cwd=cwd)
    assert (ran.code, reason in ran.err, calls(checkout)) == (1, True, [])


def test_a_command_that_cannot_start_is_explained(checkout):
    ran = with_store(checkout, "A=1\n").seal("run", "--", "no-such-program", cwd="services/api")
    assert (ran.code, "`no-such-program` cannot start" in ran.err) == (1, True)
