import pytest

from seal.common.errors import SealError
from seal.engine.tiltfile.publishing import repository_of


@pytest.mark.parametrize(
    ("name", "registry", "built", "repository"),
    [
        ("api", None, "localhost:5000/api:tilt-1", "localhost:5000/api"),
        ("api", "ghcr.io/acme/", "api:tilt-1", "ghcr.io/acme/api"),
        ("acme/api", None, "docker.io/acme/api:tilt-1", "acme/api"),
        ("ghcr.io/acme/api", None, "ghcr.io/acme/api:tilt-1", "ghcr.io/acme/api"),
        ("ghcr.io/acme/api", None, "localhost:5000/ghcr.io_acme_api:tilt-1", "ghcr.io/acme/api"),
        ("ghcr.io/acme/api", "ghcr.io/acme", "ghcr.io/acme/api:tilt-1", "ghcr.io/acme/api"),
    ],
)
def test_an_image_is_published_under_one_registry(name, registry, built, repository):
    assert repository_of(name, registry, built) == repository


def test_an_image_with_no_registry_is_refused():
    with pytest.raises(SealError, match="no registry"):
        repository_of("api", None, "api:tilt-1")
