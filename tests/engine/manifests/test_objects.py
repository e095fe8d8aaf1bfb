import pytest

from seal.common.errors import SealError
from seal.engine.manifests.objects import dump_objects, parse_objects
from seal.engine.manifests.overlays import build_overlay, overlay_names
from tests.manifests import config_map, resource, with_overlay

TEXTS = ["=", "<<", "on", "y", "null", "", "0123", "0o17", "1e3", "1_000", "1:20", "1234e567", "2024-01-02"]
TEXTS += ["2024-01-02T03:04:05Z", ".inf", " padded ", "two\n lines\n\n", "é 😀", "long " * 60]


def test_values_keep_type_and_spelling_through_kustomize_and_back(checkout):
    spec = {"texts": TEXTS, "others": [1, -2, 0.5, 1e30, 1e-8, True, None, {}, []], "on": {"80": "="}}
    objects = [resource("Thing", "a", "example.com/v1", spec=spec)]
    built = build_overlay(with_overlay(checkout, objects).project, "dev")
    assert repr(parse_objects(built)[0]["spec"]["others"]) == repr(spec["others"])
    assert parse_objects(built) == objects
    assert build_overlay(with_overlay(checkout, parse_objects(built)).project, "dev") == built


def test_lists_are_flattened_and_empty_documents_dropped():
    a, b = config_map("a"), resource("AllowList", "b", spec={})
    nested = {"kind": "List", "items": [{"kind": "ConfigMapList", "items": [a]}, b]}
    assert parse_objects(f"---\n# nothing\n{dump_objects([nested])}") == [a, b]


def test_broken_yaml_is_an_expected_failure():
    with pytest.raises(SealError, match="cannot be read as YAML"):
        parse_objects("a: [")


def test_an_overlay_is_a_direct_kustomization_that_is_no_component(checkout):
    with_overlay(checkout, []).write(
        {
            "k8s/prod/Kustomization": "# Not a Component\nresources: []",
            "k8s/stag/kustomization.yml": "kind: [Component",
            "k8s/tls/kustomization.yaml": '\ufeffkind: "Component" # shared\r\n',
            "k8s/parts/deep/kustomization.yaml": "",
            "k8s/README.md": "",
        }
    )
    assert overlay_names(checkout.project) == ["dev", "prod", "stag"]
