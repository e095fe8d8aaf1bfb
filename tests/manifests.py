"""Small Kubernetes objects, and a project that deploys them."""

from seal.engine.manifests.objects import dump_objects

PROBE = {"readinessProbe": {"tcpSocket": {"port": 80}}}


def resource(kind, name, api="v1", namespace=None, fill=None, keys=None, **fields):
    annotations = {"seal-test.dev/fill-from": fill, "seal-test.dev/keys": keys}
    metadata = {
        "name": name,
        "namespace": namespace,
        "annotations": {k: v for k, v in annotations.items() if v},
    }
    return {"apiVersion": api, "kind": kind, "metadata": {k: v for k, v in metadata.items() if v}, **fields}


def secret(name, **fields):
    return resource("Secret", name, **fields)


def config_map(name, **fields):
    return resource("ConfigMap", name, **fields)


def container(*env_from, name="app", **fields):
    return {"name": name, "image": "example/app", "envFrom": list(env_from), **PROBE, **fields}


def whole(name, kind="secret", prefix="", **fields):
    return {f"{kind}Ref": {"name": name, **fields}, "prefix": prefix}


def one_key(variable, name, key, **fields):
    return {"name": variable, "valueFrom": {"secretKeyRef": {"name": name, "key": key, **fields}}}


def workload(*containers, kind="Deployment", name="api", namespace=None, **pod):
    spec = {"containers": list(containers), **pod}
    if kind != "Pod":
        spec = {"template": {"spec": spec}}
    if kind == "CronJob":
        spec = {"jobTemplate": {"spec": spec}}
    api = {"Pod": "v1", "Job": "batch/v1", "CronJob": "batch/v1"}.get(kind, "apps/v1")
    return resource(kind, name, api, namespace, spec=spec)


def with_overlay(checkout, objects, name="dev", kustomization=""):
    return checkout.write(
        {
            "Tiltfile": "",
            "services/api/Tiltfile": "",
            f"k8s/{name}/kustomization.yaml": f"resources: [all.yaml]\n{kustomization}",
            f"k8s/{name}/all.yaml": dump_objects(objects),
        }
    )
