# Each target sets up what it needs, in .venv and .tools.
export PATH := $(CURDIR)/.venv/bin:$(CURDIR)/.tools/bin:$(PATH)
# Apple's make would look a plain command up in the PATH that it started with.
SHELL := /usr/bin/env bash
CLUSTER := tests/testbed/cluster
PYTEST := pytest -q --fail-on-skip

.PHONY: test test-cluster lint demo soak benchmarks setup testbed

test: setup
	$(PYTEST) --numprocesses=auto --ignore=tests/cluster --ignore=tests/browser

test-cluster: testbed
	scripts/install browser actionlint wheel
	$(PYTEST) tests/browser
	$(CLUSTER) exec -- $(PYTEST) tests/cluster --ignore=tests/cluster/test_soak.py

lint: setup
	ruff check
	ruff format --check
	mypy
	lint-imports --no-cache

demo:
	scripts/install python
	scripts/demo

soak: testbed
	SEAL_TEST_TIMES=20 $(CLUSTER) exec -- $(PYTEST) -s tests/cluster/test_fix_loop.py tests/cluster/test_soak.py

benchmarks: testbed
	for name in reading record check credentials reports tui mcp_grader; do python benchmarks/$$name.py || exit; done
	$(CLUSTER) exec -- python -m benchmarks.rounds

setup:
	scripts/install python kustomize tmux

testbed: setup
	$(CLUSTER) up
	tests/testbed/runner-images
