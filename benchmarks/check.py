"""`seal check` on 20 overlays of 50 workloads, beside `kustomize build` on each in turn."""

import tempfile
from pathlib import Path

import harness

OVERLAYS, WORKLOADS = 20, 50

SERVICE = """\
apiVersion: v1
kind: Secret
metadata:
  name: NAME-env
  annotations: {seal-test.dev/fill-from: NAME}
---
apiVersion: v1
kind: Service
metadata: {name: NAME}
spec:
  selector: {app: NAME}
  ports: [{port: 80}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: NAME}
spec:
  selector:
    matchLabels: {app: NAME}
  template:
    metadata:
      labels: {app: NAME}
    spec:
      containers:
      - name: NAME
        image: NAME
        env: [{name: DATABASE_URL, value: "postgres://db/NAME"}]
        envFrom: [{secretRef: {name: NAME-env}}]
        readinessProbe:
          httpGet: {path: /ready, port: 80}
"""


def write_project(root: Path) -> list[Path]:
    names = [f"service-{number}" for number in range(WORKLOADS)]
    files = {"Tiltfile": "", "base/kustomization.yaml": f"resources: {[f'{name}.yaml' for name in names]}\n"}
    for name in names:
        files[f"base/{name}.yaml"] = SERVICE.replace("NAME", name)
        files[f"services/{name}/.env"] = "LOG_LEVEL=info\nDATABASE_URL=k8s://\n"
    for number in range(OVERLAYS):
        files[f"k8s/env-{number}/kustomization.yaml"] = f"resources: [../../base]\nnamespace: env-{number}\n"
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    return sorted((root / "k8s").iterdir())


def main() -> None:
    harness.begin()
    with tempfile.TemporaryDirectory() as directory:
        root = Path(directory)
        builds = [harness.command(["kustomize", "build", str(overlay)]) for overlay in write_project(root)]
        check = harness.command([harness.SEAL, "check"], root)
        ours, baseline = harness.medians(check, lambda: [build() for build in builds], repeats=3)
    harness.at_most(f"`seal check`, {OVERLAYS} overlays of {WORKLOADS} workloads", ours, baseline, 1)


if __name__ == "__main__":
    main()
