"""The outcome tree that `seal init` starts a project with: one promise, and a runner in shell."""

import shlex

from seal.engine.setup.addresses import Address
from seal.engine.setup.scaffold import as_json
from seal.engine.tilt.tiltfiles import TILTFILE
from seal.engine.tree.config import CONFIG_NAME

_IN_THE_CLUSTER = {
    "smoke/Dockerfile": 'FROM busybox\nCOPY . /promises\nENTRYPOINT ["sh", "/promises/run.sh"]\n',
    "smoke/run.sh": """\
# The runner: a promise holds when its check.sh exits 0. If not, its last output or command says why.
while [ "$1" != -- ]; do shift; done
shift
for promise; do
  evidence=/outcome-results/$promise
  mkdir -p "$evidence"
  held=0
  sh -ex "/promises/$promise/check.sh" >"$evidence/log.txt" 2>&1 && held=1
  [ $held = 1 ] || sed -n '$s/^++* /failed: /; $p' "$evidence/log.txt" >"$evidence/reason.txt"
  echo $held >"$evidence/passed"
done
touch /outcome-results/done
""",
}
_ON_THIS_MACHINE = {
    "smoke/run": """\
#!/bin/sh
# The runner: a promise holds when its check.sh exits 0. If not, its last output or command says why.
while [ "$1" != -- ]; do shift; done
shift
for promise; do
  verdict=ok
  said=$(sh -ex "$(dirname "$0")/$promise/check.sh" 2>&1) || verdict='not ok'
  printf '%s\\n' "$said" | sed '$s/^++* /failed: /' >&2
  echo "$verdict - $promise"
done
"""
}
_HEADERS = {
    True: 'timeout 30 wget -S -O /dev/null "$SEAL_BASE_URL$1"',
    False: """curl -sSLk --noproxy '*' -m 30 -D - -o /dev/null "$SEAL_BASE_URL$1\"""",
}
_ANSWERS = """\
# answers PATH LIMIT: the last reply to a GET, after any redirects, has a status below LIMIT.
answers() {
  status=$(%s 2>&1 |
    awk '$1 ~ /^HTTP\\// { status = $2 + 0 } END { print status }')
  [ "${status:-999}" -lt "$2" ] && return
  set +x
  echo "GET $SEAL_BASE_URL$1: ${status:-no reply}"
  return 1
}

answers / 500
"""


def first_tree(address: Address, tiltfile: str, *, starter: bool) -> dict[str, str]:
    """The files, by path from the tree's root. They need busybox in the cluster, or curl on this machine."""
    if starter:
        slug = "smoke/site/the-page-greets-me"
        check = """page=$(wget -q -O - "$SEAL_BASE_URL"/)\necho "$page" | grep 'Hello, world'\n"""
        prompt = '# the page greets me\n\nI open the home page, and it says "Hello, world".\n'
    else:
        slug, check = "smoke/site/the-application-answers", _ANSWERS % _HEADERS[address.in_cluster]
        prompt = (
            "# the application answers\n\nOnce it is up, a request for `/` gets a reply that is no server error.\n"
            "Any status below 500 will do: a redirect, a demand to log in, or a 404 from an API.\n"
        )
        if address.health_path:
            check += f"answers {shlex.quote(address.health_path)} 400\n"
            prompt += f"A request for `{address.health_path}`, which its readiness probe uses, succeeds.\n"
    runner = {"name": "smoke", "runner_type": "custom" if address.in_cluster else "tap"}
    config = {**({} if tiltfile == TILTFILE else {"tiltfile": tiltfile}), "runner": [runner]}
    return {
        CONFIG_NAME: as_json(config),
        **(_IN_THE_CLUSTER if address.in_cluster else _ON_THIS_MACHINE),
        f"{slug}/prompt.md": prompt,
        f"{slug}/check.sh": check,
    }
