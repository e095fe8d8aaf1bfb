import pytest

from seal.engine.checks import pod_env
from seal.engine.manifests.claims import read_services
from tests.manifests import config_map, container, one_key, resource, secret, whole, workload

FILLED, OWN = secret("env", fill="api"), whole("env")
HOLDS_DB = {"data": {"DB": "eA=="}}
READS_DB = workload(container(OWN, whole("db")))
LISTS_DB = {"target": {"name": "db"}, "data": [{"secretKey": "DB"}]}
TEMPLATED = {"name": "db", "template": {"data": {"OTHER": ""}}}
MERGED = {"name": "db", "template": {"data": {"OTHER": ""}, "mergePolicy": "Merge"}}


def external(**spec):
    return resource("ExternalSecret", "sync", "external-secrets.io/v1", spec=LISTS_DB | spec)


def sealed(name):
    return resource("SealedSecret", name, "bitnami.com/v1alpha1", spec={"encryptedData": {"DB": ""}})


def named(*variables):
    return workload(container(OWN, env=list(variables)))


SUPPLIED = {
    "by a held object": [READS_DB, secret("db", stringData={"DB": "x"})],
    "by an object provisioned elsewhere": [READS_DB, secret("db-admin"), config_map("my-db")],
    "by a Secret that shares a ConfigMap's name": [
        workload(container(OWN, whole("db"), whole("db", "configMap"))),
        config_map("db"),
    ],
    "by a value": [named({"name": "DB", "value": ""})],
    "by one key": [named(one_key("DB", "db", "url")), secret("db", data={"url": ""})],
    "by a prefix": [workload(container(OWN, whole("db", prefix="D"))), secret("db", data={"B": ""})],
    "by an ExternalSecret": [READS_DB, external()],
    "by a merged template": [READS_DB, external(target=MERGED)],
    "by a whole store entry": [READS_DB, external(data=[], dataFrom=[{"extract": {}}])],
    "by a SealedSecret": [READS_DB, sealed("db")],
    "beside one who borrows a key": [READS_DB, workload(container(env=[one_key("P", "env", "LEVEL")]))],
    "key by key": [workload(container(env=[one_key("LEVEL", "env", "LEVEL"), {"name": "DB"}]))],
    "to an operator": [resource("Cluster", "pg", "example.com/v1", spec={"secret": {"name": "env"}})],
}
UNSUPPLIED = {
    "nothing holds it": [workload(container(OWN))],
    "a second workload": [READS_DB, workload(container(OWN), kind="CronJob")],
    "an init container": [workload(container(OWN, whole("db")), initContainers=[container(OWN)])],
    "the object lacks it": [READS_DB, secret("db", data={"OTHER": ""})],
    "binary data": [
        workload(container(OWN, whole("db", "configMap"))),
        config_map("db", binaryData={"DB": ""}),
    ],
    "optional and absent": [workload(container(OWN, whole("db", optional=True)))],
    "renamed by a prefix": [workload(container(OWN, whole("db", prefix="X_"))), secret("db", **HOLDS_DB)],
    "a key that is not there": [named(one_key("DB", "env", "DB"))],
    "replaced by a template": [READS_DB, external(target=TEMPLATED)],
    "key by key": [workload(container(env=[one_key("LEVEL", "env", "LEVEL")]))],
}
NEAR_MISSES = {
    "kind": config_map("db", **HOLDS_DB),
    "namespace": secret("db", namespace="other", **HOLDS_DB),
    "prefix": sealed("dev-db"),
    "hash": secret("db-5t4m8k2c9b", **HOLDS_DB),
}


@pytest.fixture
def check(checkout):
    checkout.write({"Tiltfile": "", "services/api/.env": "LEVEL=info\nDB=k8s://\n"})
    services = read_services(checkout.project)
    return lambda *objects: [(f.code, f.message) for f in pod_env.findings(objects, services, "k8s/dev")]


@pytest.mark.parametrize("case", SUPPLIED)
def test_a_key_is_supplied(check, case):
    assert check(FILLED, *SUPPLIED[case]) == []


@pytest.mark.parametrize("case", UNSUPPLIED)
def test_a_key_has_no_source(check, case):
    [(code, message)] = check(FILLED, *UNSUPPLIED[case])
    assert code == "no-source"
    assert message.endswith(" DB of services/api/.env.")
    assert "LEVEL" not in message


@pytest.mark.parametrize("case", NEAR_MISSES)
def test_a_near_miss_dangles(check, case):
    [(code, message)] = check(FILLED, READS_DB, NEAR_MISSES[case])
    assert code == "dangling-reference"
    assert NEAR_MISSES[case]["metadata"]["name"] in message.partition("it does hold")[2]


def test_a_filled_object_in_another_namespace_is_out_of_reach(check):
    [(code, message)] = check(secret("env", fill="api", namespace="shop"), READS_DB)
    assert (code, "no source for LEVEL of" in message) == ("dangling-reference", True)


def test_an_object_provisioned_elsewhere_supplies_only_keys_left_to_the_manifests(check):
    [(_, message)] = check(FILLED, workload(container(whole("env", prefix="APP_"), whole("db"))))
    assert "no source for LEVEL of" in message


def test_a_filled_object_that_nothing_reads_is_found(check):
    assert check(FILLED, workload(container())) == [
        ("no-source", "No container receives LEVEL, DB of services/api/.env.")
    ]


def test_an_overlay_may_leave_a_service_out_but_not_its_keys(check):
    assert check(workload(container())) == []
    assert check(workload(container(whole("provisioned"), image="api"))) == []
    assert [code for code, _ in check(workload(container(image="registry:5000/api:1")))] == ["no-source"]


def test_the_annotation_on_a_workload_alone_is_found(check):
    annotated = resource("Deployment", "api", "apps/v1", fill="api", spec=READS_DB["spec"])
    assert [code for code, _ in check(annotated)] == ["fill-wrong-kind"]
    assert check(annotated, FILLED) == []


def test_fields_of_the_wrong_type_do_not_crash(check):
    odd = workload({"env": "A=1", "envFrom": [None, {"secretRef": "env"}]}, "text", volumes={"a": 1})
    assert [code for code, _ in check(FILLED, odd, {"kind": ["x"], "metadata": None})] == ["no-source"]
