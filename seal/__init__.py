"""Seal: a merge gate and fix loop for applications on Tilt and Kubernetes."""
