import pytest

from seal.engine.credentials.declared import inspect_config, read_config
from tests.stores import CONFIG, provider, with_store


def test_a_config_saved_on_windows_reads_like_a_clean_one(checkout):
    with_store(checkout, "").write(
        {CONFIG: '\ufeff\r\n{\r\n\t"$schema": "s",\r\n\t"default_env": "dév"\r\n}'}
    )
    assert read_config(checkout.project).default_env == "dév"


@pytest.mark.parametrize(
    "text",
    [
        "",
        "[]",
        '{"provider": 1}',
        '{"provider": [1]}',
        {"provider": [provider(cli="\0")]},
        {"provider": [provider(cli="")]},
        '{"default_env": "a", "default_env": "b"}',
        '{"provider": [],}',
    ],
)
def test_an_unusable_config_declares_nothing(checkout, text):
    config, findings = inspect_config(with_store(checkout, "").write({CONFIG: text}).project)
    assert config is None
    assert [finding.path for finding in findings] == [CONFIG]
