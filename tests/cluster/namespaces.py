"""For a project whose Tiltfile names no namespace."""

import contextlib
import os
import shutil

import pytest

from tests.cluster.subjects import tear_down


@contextlib.contextmanager
def own_namespace(subject, directory):
    """Make a new namespace the current one, in a copy of the kubeconfig that `directory` keeps."""
    subject.namespace = f"{subject.root.name}-{os.urandom(3).hex()}"
    subject.kubectl("create", "namespace", subject.namespace)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KUBECONFIG", shutil.copy(os.environ["KUBECONFIG"], directory))
        subject.kubectl("config", "set-context", "--current", f"--namespace={subject.namespace}")
        try:
            yield
        finally:
            tear_down(subject)
