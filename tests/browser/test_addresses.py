"""What `explain` makes of pages that fail in real Chromium because of the name that they are served at."""

import http.server
import threading

import pytest

from seal.engine.tilt.layout import LAYOUT_FILE, Layout
from tests.browser.test_playwright_program import MODULES, spec
from tests.cluster.subjects import free_port
from tests.engine.runners.programs import Group
from tests.evidence import leave, run_suite
from tests.projects import Checkout

UNFORWARDED = free_port()
BLOCKED = 'Blocked request. This host ("web") is not allowed.'
# For each promise: the host that its page is at, and the page.
PAGES = {
    "uuid": ("web", "<script>crypto.randomUUID()</script>"),
    "cookie": ("web", "signed out"),
    "vite": ("web", BLOCKED),
    "hsts": ("app", ""),
    "fixed": ("localhost", f"<script>fetch('http://localhost:{UNFORWARDED}/api')</script>"),
    "bug": ("web", "<script>missing()</script>"),
    "old-browser": ("localhost", "<script>crypto.randomUUID = 0; crypto.randomUUID()</script>"),
}


class Application(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        page = PAGES.get(self.path[1:], ("", ""))[1].encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.send_header("Content-Length", str(len(page)))
        if self.path == "/cookie":
            self.send_header("Set-Cookie", "session=1; Secure; HttpOnly")
        self.end_headers()
        self.wfile.write(page)

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def said(tmp_path_factory):
    """Gives what `explain` says of the address for a page, with the layout of a session that forwards 3000."""
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Application)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    port = server.server_port
    rules = f"--host-resolver-rules=MAP web 127.0.0.1:{port}, MAP app 127.0.0.1:{port}"
    files = {
        "playwright.config.ts": f"export default {{ use: {{ launchOptions: {{ args: ['{rules}'] }} }} }};"
    }
    for name, (host, _) in PAGES.items():
        address = f"http://{host}:{port if host == 'localhost' else 8080}/{name}"
        visit = f"await page.goto('{address}', {{ waitUntil: 'networkidle' }}); expect(1).toBe(2);"
        files[f"page/{name}/a.spec.ts"] = spec(f"test('t', async ({{ page }}) => {{ {visit} }});")
    group = Group("playwright", tmp_path_factory.mktemp("ui"), files, NODE_PATH=str(MODULES)).run()
    server.shutdown()

    checkout = Checkout(tmp_path_factory.mktemp("project"))
    run_suite(checkout, {f"ui/page/{name}": "false" for name in PAGES})
    layout = Layout({}, {3000: "shell"}, {"web": ("frontend", {8080: 5173}), "app": ("shell", {8080: 80})})

    def said(name):
        left = {path.name: path.read_bytes() for path in group[f"page/{name}"].directory.iterdir()}
        leave(checkout, left | {LAYOUT_FILE: layout.dump("/")}, f"ui/page/{name}")
        sections = checkout.seal("outcomes", "explain", f"ui/page/{name}", "--json").json["sections"]
        return "".join(section["body"] for section in sections if section["kind"] == "address")

    return said


@pytest.mark.parametrize(
    ("name", "cause"), [("uuid", "no secure context"), ("cookie", "Secure cookie"), ("vite", "Vite")]
)
def test_a_services_name_is_given_as_the_cause_with_its_fix(said, name, cause):
    text = said(name)
    assert cause in text and "k8s_resource('frontend', port_forwards='5173:5173')" in text
    assert "base_url='http://localhost:5173'" in text


def test_a_port_forward_that_exists_is_proposed(said):
    text = said("hsts")
    assert "HSTS" in text and "base_url='http://localhost:3000'" in text and "k8s_resource" not in text


def test_a_fixed_address_that_nothing_forwards(said):
    assert f"port_forwards='{UNFORWARDED}:" in said("fixed")


@pytest.mark.parametrize("name", ["bug", "old-browser"])
def test_another_failure_is_not_blamed_on_the_address(said, name):
    assert said(name) == ""
