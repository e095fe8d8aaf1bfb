"""From an empty directory, and from a Tilt project that has never heard of Seal, to a gate."""

import os
import shutil
from pathlib import Path

import pytest

from tests.adopting import deployment, files_of, follow_doctor
from tests.cluster.subjects import Subject, tear_down


@pytest.fixture
def directory(tmp_path, monkeypatch):
    """Empty. What `init` writes names no namespace, so the context is given one of its own."""
    subject = Subject(tmp_path / "project")
    subject.namespace = f"adopt-{os.urandom(3).hex()}"
    monkeypatch.setenv("KUBECONFIG", str(shutil.copy(os.environ["KUBECONFIG"], tmp_path / "kubeconfig")))
    subject.kubectl("create", "namespace", subject.namespace)
    subject.kubectl("config", "set-context", "--current", f"--namespace={subject.namespace}")
    yield subject
    tear_down(subject)


def test_an_empty_directory_becomes_a_gate_that_can_fail(directory):
    assert directory.spawn("init", "--yes").code == 0
    before = files_of(directory)
    doctor = directory.spawn("doctor")
    assert doctor.code == 0, doctor.out
    assert files_of(directory) == before

    green = directory.ci()
    assert green.code == 0, green.out + green.err
    assert directory.seal("outcomes", "run", "--json").verdicts == {"smoke/site/the-page-greets-me": "PASS"}

    directory.edit("services/hello/site/index.html", "Hello, world", "Goodbye")
    assert directory.ci().code == 1
    assert directory.seal("outcomes", "run", "--json").verdicts == {"smoke/site/the-page-greets-me": "FAIL"}


def test_a_tiltfile_with_flags_of_its_own_is_gated_by_following_doctor(directory):
    tiltfile = """\
config.define_string('greeting')
greeting = config.parse().get('greeting', 'unset')
docker_build('shop-image', '.', build_args={'GREETING': greeting})
k8s_yaml('kubernetes.yaml')
"""
    dockerfile = """\
FROM busybox
ARG GREETING
COPY . /app
RUN test "$GREETING" = hello && test ! -e /app/outcomes && echo "$GREETING" >/app/index.html
CMD ["sh", "-c", "trap exit TERM; httpd -f -p 8000 -h /app & wait"]
"""
    directory.write(
        {"Tiltfile": tiltfile, "Dockerfile": dockerfile, "kubernetes.yaml": deployment("shop", "shop-image")}
    ).commit()
    follow_doctor(directory, "--owner", "@example/owners")
    gate = directory.ci("--", "--greeting", "hello", "--build_type", "runtime")
    assert gate.code == 0, gate.out + gate.err
    assert directory.seal("outcomes", "run", "--json").verdicts == {
        "smoke/site/the-application-answers": "PASS"
    }


def test_a_dockerfile_alone_is_gated_on_a_cluster_that_tilt_does_not_know(directory):
    kubeconfig = Path(os.environ["KUBECONFIG"])
    kubeconfig.write_text(kubeconfig.read_text().replace("kind-seal", "team-lab"))
    server = 'trap exit TERM; echo "$GREETING" >/tmp/index.html; httpd -f -p 3000 -h /tmp & wait'
    directory.write({"Dockerfile": f"FROM busybox\nEXPOSE 3000\nCMD {server}\n"}).spawn("init", "--yes")
    check = "outcomes/smoke/site/the-application-answers/check.sh"
    directory.write({"services/project/.env": "GREETING=hi\n"}).edit(check, "/\n", "/ | grep -x hi\n")
    suggestions = directory.seal("doctor", "--json").json["suggestions"]
    (flags,) = [suggestion["flags"] for suggestion in suggestions if suggestion["id"] == "context:unsafe"]
    assert "might be a production" in directory.ci().err
    gate = directory.ci(*flags)
    assert gate.code == 0, gate.out + gate.err
