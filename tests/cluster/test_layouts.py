"""`explain` finds the line however the code got to where it runs."""

import subprocess

from tests.cluster.namespaces import own_namespace
from tests.cluster.subjects import REGISTER, Subject, free_port, running

SERVER = """import http.server, sys
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        raise KeyError("broken")
http.server.HTTPServer(("", int(sys.argv[1])), Handler).serve_forever()
"""
MANIFEST = """apiVersion: v1
kind: Pod
metadata: {name: NAME}
spec:
  terminationGracePeriodSeconds: 0
  containers:
    - {name: server, image: NAME, readinessProbe: {tcpSocket: {port: 8080}, periodSeconds: 1}}
"""
RUN = 'CMD ["python", "/app/server.py", "8080"]\n'
WAYS = ("staged", "layered", "synced", "custom", "composed", "mounted", "served")


def test_each_way_of_running_code_leads_back_to_its_own_copy_of_one_file(tmp_path):
    repository = Subject(tmp_path / "monorepo").write({f"apps/{way}/server.py": SERVER for way in WAYS})
    project = Subject(repository.root / "dev")
    ports = {way: free_port() for way in WAYS}
    tiltfile = f"""{REGISTER}
load('ext://seal', 'register_outcome_runner')
ports = {ports}
def image(name, *lines, **options):
    docker_build(name, '../apps', dockerfile_contents='\\n'.join(lines + ({RUN!r},)), **options)
image('staged', 'FROM busybox AS one', 'COPY . /all', 'FROM python:3.11-slim', 'COPY --from=one /all/staged /app')
image('lower', 'FROM python:3.11-slim', 'COPY layered /app')
image('layered', 'FROM lower')
image('synced', 'FROM python:3.11-slim', 'COPY . /all', 'RUN mv /all/synced /app',
      live_update=[sync('../apps/synced', '/app')])
custom_build('unwrapped', 'docker build -t $EXPECTED_REF ../apps/custom', ['../apps/custom'])
image('custom', 'FROM unwrapped', 'COPY custom/Dockerfile /wrapper')
for name in ['staged', 'layered', 'synced', 'custom']:
    k8s_yaml(blob({MANIFEST!r}.replace('NAME', name)))
    k8s_resource(name, port_forwards='%d:8080' % ports[name])
docker_compose('../compose.yaml')
local_resource('served', serve_cmd='python3 server.py %d' % ports['served'], serve_dir='../apps/served',
               readiness_probe=probe(period_secs=1, tcp_socket=tcp_socket_action(ports['served'])))
register_outcome_runner(base_url='http://localhost:%d' % ports['served'])
"""
    command = {way: ["python", "/app/server.py", str(ports[way])] for way in WAYS}
    compose = {
        "composed": {"build": "apps/composed"},
        "mounted": {"image": "python:3.11-slim", "volumes": ["./apps/mounted:/app:ro"]},
    }
    for way, service in compose.items():
        service |= {"command": command[way], "network_mode": "host", "stop_signal": "SIGKILL"}
    repository.write({"compose.yaml": {"services": compose}})
    dockerfile = f"FROM python:3.11-slim\nCOPY . /app\n{RUN}"
    repository.write({f"apps/{way}/Dockerfile": dockerfile for way in ("custom", "composed")})
    ask = "curl --silent --retry 20 --retry-delay 1 --retry-connrefused http://localhost:{}/ || ! sleep 0.5"
    project.write({"Tiltfile": tiltfile}).promises(
        {f"web/ways/{way}": ask.format(ports[way]) for way in WAYS}
    )
    repository.commit()
    try:
        with own_namespace(project, tmp_path), running(project):
            ran = project.round()
    finally:
        subprocess.run(["docker-compose", "down"], cwd=repository.root, check=True, capture_output=True)
    assert set(ran.verdicts.values()) == {"FAIL"}, ran.out + ran.err
    for way in WAYS:
        explained = project.seal("outcomes", "explain", f"web/ways/{way}", "--json").json
        places = [(place["path"], place["line"]) for place in explained["places"]]
        assert (f"../apps/{way}/server.py", 4) in places, explained
        assert f"Traceback from {way}" in [section["title"] for section in explained["sections"]]
