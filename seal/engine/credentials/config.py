"""`seal-credentials-config.json`: which command reads each scheme's store, in each environment."""

import os
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from seal.engine.credentials.env_file import PROVIDERS_NAME
from seal.engine.credentials.templates import Form

CONFIG_NAME = PROVIDERS_NAME

Scheme = Annotated[str, AfterValidator(lambda written: written.removesuffix("://").lower())]
"""Held bare and in lowercase, however it was written: `vault`."""
Word = Annotated[str, Field(pattern=r"^[^\x00]*$")]


class _Model(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, defer_build=True)


class Provider(_Model):
    scheme: Scheme = Field(description="What a reference to this provider starts with, such as `vault://`.")
    cli: Word = Field(
        min_length=1, description="The program it needs: a name on PATH, or a path from the project root."
    )
    form: Form = Field(
        description="`get` prints one value. `fetch` prints a whole scope as dotenv. `resolve` prints "
        "`{env_file}` resolved. `run` runs `{command}` with the values of `{env_file}` in its environment."
    )
    command: list[Word] = Field(
        min_length=1, description="The words of the call, run from the project root with no shell."
    )
    name: str = Field(default="", description="What messages call this provider.")
    install_hint: str = Field(default="", description="Shown when `cli` is missing.")
    reference: Word = Field(
        default="{item}",
        description="Turns `{item}`, the text after the scheme, into the store's own reference.",
    )
    environments: dict[str, dict[str, Word]] = Field(
        default={},
        description="For each credentials environment, the names that templates may use. "
        "With none, the provider fits every environment.",
    )
    max_parallel: int = Field(default=8, gt=0, le=64, description="The most calls that run at once.")
    timeout_seconds: float = Field(
        default=60, gt=0, le=3600, description="The longest that one call may take."
    )

    @property
    def title(self) -> str:
        return f"{self.name} ({self.scheme}://)" if self.name else f"{self.scheme}://"

    @property
    def how_to_install(self) -> str:
        if os.sep in self.cli:
            return self.install_hint or f"Make {self.cli} an executable file (`chmod +x {self.cli}`)."
        return self.install_hint or f"Install {self.cli}, or put it on PATH."

    def installed(self, root: Path) -> bool:
        directories = [""] if os.sep in self.cli else os.get_exec_path()
        candidates = (root / directory / self.cli for directory in directories)
        return any(os.path.isfile(path) and os.access(path, os.X_OK) for path in candidates)


class CredentialsConfig(_Model):
    default_env: str | None = Field(
        default=None, description="The environment when neither the flag nor SEAL_CREDENTIALS_ENV names one."
    )
    provider: list[Provider] = Field(default=[], description="One entry for each scheme.")
    literal_schemes: list[Scheme] = Field(
        default=[], description="More URL schemes whose values are literals, such as `kafka`."
    )

    def provider_for(self, scheme: str | None) -> Provider | None:
        return next((provider for provider in self.provider if provider.scheme == scheme), None)
