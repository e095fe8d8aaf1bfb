"""The shape of `seal-credentials-config.json`, for its JSON Schema and for naming what is wrong with it."""

from pydantic import Field

from seal.engine.config_file import ConfigModel
from seal.engine.credentials.provider import (
    DEFAULT_PARALLEL,
    DEFAULT_REFERENCE,
    DEFAULT_TIMEOUT,
    MAX_PARALLEL,
    MAX_TIMEOUT,
    Form,
)


class ProviderConfig(ConfigModel):
    scheme: str = Field(description="What a reference to this provider starts with, such as `vault://`.")
    cli: str = Field(description="The program it needs: a name on PATH, or a path from the project root.")
    form: Form = Field(
        description="`get` prints one value. `fetch` prints a whole scope as dotenv. `resolve` prints "
        "`{env_file}` resolved. `run` runs `{command}` with the values of `{env_file}` in its environment."
    )
    command: list[str] = Field(
        min_length=1, description="The words of the call, run from the project root with no shell."
    )
    name: str = Field(default="", description="What messages call this provider.")
    install_hint: str = Field(default="", description="Shown when `cli` is missing.")
    reference: str = Field(
        default=DEFAULT_REFERENCE,
        description="Turns `{item}`, the text after the scheme, into the store's own reference.",
    )
    environments: dict[str, dict[str, str]] = Field(
        default={},
        description="For each credentials environment, the names that templates may use. "
        "With none, the provider fits every environment.",
    )
    max_parallel: int = Field(
        default=DEFAULT_PARALLEL, gt=0, le=MAX_PARALLEL, description="The most calls that run at once."
    )
    timeout_seconds: float = Field(
        default=DEFAULT_TIMEOUT, gt=0, le=MAX_TIMEOUT, description="The longest that one call may take."
    )


class CredentialsConfig(ConfigModel):
    default_env: str | None = Field(
        default=None, description="The environment when neither the flag nor SEAL_CREDENTIALS_ENV names one."
    )
    provider: list[ProviderConfig] = Field(default=[], description="One entry for each scheme.")
    literal_schemes: list[str] = Field(
        default=[], description="More URL schemes whose values are literals, such as `kafka`."
    )
