import pytest

from seal.common.errors import SealError
from seal.engine.credentials.resolve import Credentials
from seal.engine.credentials.usage import provider_uses
from tests.stores import ARGUMENTS, CONFIG, calls, provider, resolve, with_store


@pytest.mark.parametrize("form", ARGUMENTS)
def test_every_form_resolves_and_keeps_only_what_was_asked_for(checkout, form):
    with_store(checkout, "DB=vault://db\nSAME=vault://db\nHOME=vault://token\nPORT=80\nURL=k8s://\n", form)
    checkout.write({"store/shop-dev/other": "unasked"})
    credentials = Credentials(checkout.project)
    values = resolve(checkout, credentials)
    assert values == {"DB": "dev-password", "SAME": "dev-password", "HOME": "dev-token", "PORT": "80"}
    assert sorted(credentials.known.values()) == ["dev-password", "dev-token"]
    assert len(calls(checkout)) == (2 if form == "get" else 1)


@pytest.mark.parametrize("form", ["resolve", "run"])
def test_two_files_may_give_one_key_different_items(checkout, form):
    with_store(checkout, "KEY=vault://db\n", form).write({"outcomes/ui/.env": "KEY=vault://token\n"})
    paths = [checkout.root / "services/api/.env", checkout.root / "outcomes/ui/.env"]
    values = Credentials(checkout.project).resolve(paths)
    assert list(values.values()) == [{"KEY": "dev-password"}, {"KEY": "dev-token"}]


def test_run_hands_back_a_value_larger_than_a_pipe(checkout):
    value = 'é "line"\n' * 9000 + "end"
    with_store(checkout, "A=vault://db\n", "run").write({"store/shop-dev/db": value})
    assert resolve(checkout) == {"A": value}


def test_get_drops_exactly_one_newline(checkout):
    with_store(checkout, "A=vault://db\n").write({"store/shop-dev/db": " two \n\n"})
    assert resolve(checkout) == {"A": " two \n"}


def test_the_argument_wins_over_the_variable_and_that_over_the_default(checkout, monkeypatch):
    project = with_store(checkout, "DB=vault://db\n").project
    monkeypatch.setenv("SEAL_CREDENTIALS_ENV", "")
    assert Credentials(project).environment == "dev"
    monkeypatch.setenv("SEAL_CREDENTIALS_ENV", "prod")
    assert resolve(checkout) == {"DB": "prod-password"}
    assert resolve(checkout, Credentials(project, "dev")) == {"DB": "dev-password"}


def test_templates_are_filled_once_and_word_by_word(checkout):
    command = ["printf", "%s|", "{service}", "{env}", "{item}", "${KEPT} {{end}} {.a}"]
    with_store(checkout, "A=vault://{env} $(id); *\n", cli="printf", command=command)
    assert resolve(checkout) == {"A": "api|dev|shop-dev/{env} $(id); *|${KEPT} {{end}} {.a}|"}


def test_known_values_save_calls_until_edited_or_dropped(checkout):
    first = Credentials(with_store(checkout, "A=vault://db\n").project)
    resolve(checkout, first)
    checkout.write({"store/shop-dev/db": "rotated", "services/api/.env": "\nA=vault://db\nB=vault://token\n"})
    second = Credentials(checkout.project, known=first.known)
    assert resolve(checkout, second) == {"A": "dev-password", "B": "dev-token"}
    assert calls(checkout) == ["get shop-dev/db", "get shop-dev/token"]
    assert all(key.startswith("services/api/.env\n") for key in second.known)
    assert resolve(checkout)["A"] == "rotated"
    checkout.write({"services/api/.env": "A=vault://db\n"})
    assert resolve(checkout, Credentials(checkout.project, "prod", second.known)) == {"A": "prod-password"}


def test_everyday_urls_are_literals_unless_a_provider_declares_them(checkout):
    urls = [
        "HTTPS://a",
        "rediss://a",
        "postgresql+psycopg://a",
        "kafka://a",
        "jdbc:h2://a",
        "c:/dir",
        "s3://db",
    ]
    with_store(checkout, "".join(f"U{index}={url}\n" for index, url in enumerate(urls)))
    checkout.write({CONFIG: {"literal_schemes": ["kafka://"], "provider": [provider(scheme="s3")]}})
    values = resolve(checkout, Credentials(checkout.project, "dev"))
    assert list(values.values()) == [*urls[:-1], "dev-password"]


@pytest.mark.parametrize("value", ["valut://db", "vault:/db", "vault//db", "vault://", "' vault://db'"])
def test_a_mistyped_reference_is_never_a_value(checkout, value):
    with pytest.raises(SealError, match=r"services/api/\.env:2: B "):
        resolve(with_store(checkout, f"A=vault://db\nB={value}\n"))
    assert calls(checkout) == []


def test_an_item_cannot_become_an_option(checkout):
    fields = {"reference": "{item}", "cli": "printf"}
    with pytest.raises(SealError, match="take for an option"):
        resolve(with_store(checkout, "A=vault://--all\n", command=["printf", "{item}"], **fields))
    with_store(checkout, "A=vault://--all\n", command=["printf", "--", "{item}"], **fields)
    assert resolve(checkout) == {"A": "--all"}


def test_literals_need_neither_config_nor_cli(checkout):
    with_store(checkout, "A=1\nB=k8s://\n").write({CONFIG: "{broken", "store.sh": None})
    assert resolve(checkout) == {"A": "1"}


def test_providers_are_listed_with_the_files_that_reach_them(checkout):
    with_store(checkout, "A=vault://db\n").write(
        {"outcomes/ui/.env": "B=vault://x", "services/web/.env": "C=1"}
    )
    checkout.write({CONFIG: {"provider": [provider(), provider(scheme="other://", cli="no-such-cli")]}})
    assert [
        (use.provider.scheme, use.installed, use.env_files) for use in provider_uses(checkout.project)
    ] == [
        ("vault", True, ("services/api/.env", "outcomes/ui/.env")),
        ("other", False, ()),
    ]
    assert calls(checkout) == []
