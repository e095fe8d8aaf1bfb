"""Kustomize overlays and the Kubernetes objects they build to."""
