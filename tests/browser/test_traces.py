"""Real traces, scrubbed, in Playwright's own viewer."""

import base64
import gzip
import http.server
import io
import re
import shutil
import subprocess
import threading
import zipfile

import pytest

from seal.common import process
from seal.common.scrub import Scrubber, Unscrubbable
from tests.browser.test_playwright_program import MODULES, spec
from tests.engine.runners.programs import Group

SECRET = 'Tq7/x"9+wLm4 zR2&k'
PAGE = b"""<h1>Sign in</h1><form method=post><input name=password type=password><button>Go</button></form>"""
OPENS = (
    "const secret = process.env.PASSWORD!;",
    "test('it', async ({ page, request }) => {",
    "await page.goto('/');",
)
TESTS = {
    "sign-in/filled/it.spec.ts": spec(
        *OPENS,
        "await page.setExtraHTTPHeaders({ Authorization: `Basic ${btoa(`al:${secret}`)}` });",
        "await request.post('/', { data: require('zlib').gzipSync(secret) });",
        "await page.locator('input').pressSequentially(secret);",
        "await page.locator('input').fill(secret);",
        "await page.getByRole('button').click();",
        "await expect(page.locator('h1')).toContainText('Welcome');",
        "expect(secret).toBe(''); });",
    ),
    "sign-in/pressed/it.spec.ts": spec(
        *OPENS, "for (const key of secret) await page.keyboard.press(key);", "expect(1).toBe(2); });"
    ),
}
VIEW = """
const { chromium } = require('playwright');
(async () => {
  const browser = await chromium.launch({ executablePath: process.argv[2] });
  const page = await browser.newPage();
  await page.goto(process.argv[1]);
  await page.getByText('Expect "toContainText"').first().click();
  const snapshot = page.frameLocator('iframe.snapshot-visible');
  console.log(await snapshot.getByRole('heading', { name: 'Welcome' }).innerText());
  await page.getByRole('tab', { name: 'Network' }).click();
  await page.getByText('POST').first().waitFor();
  console.log(await page.locator('body').innerText());
  await browser.close();
})();
"""


class Application(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.answer(PAGE)

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.answer(f"<h1>Welcome {SECRET}</h1>".encode())

    def answer(self, page):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.send_header("Content-Encoding", "gzip")
        self.end_headers()
        self.wfile.write(gzip.compress(page))

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Application)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    variables = {"NODE_PATH": str(MODULES), "SEAL_BASE_URL": f"http://127.0.0.1:{server.server_port}"}
    yield Group("playwright", tmp_path_factory.mktemp("ui"), TESTS, PASSWORD=SECRET, **variables).run()
    server.shutdown()


def contents(trace):
    with zipfile.ZipFile(io.BytesIO(trace)) as archive:
        members = map(archive.read, archive.namelist())
        return b"".join(gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data for data in members)


def test_a_scrubbed_trace_holds_no_secret_and_opens_in_the_viewer(ran, tmp_path):
    trace = (ran["sign-in/filled"].directory / "trace.zip").read_bytes()
    (tmp_path / "trace.zip").write_bytes(scrubbed := Scrubber([SECRET]).file(trace))
    for piece in (b"wLm4", b"Tq7%2F", base64.b64encode(f"al:{SECRET}".encode())[4:16]):
        assert piece in contents(trace) and piece not in contents(scrubbed)

    show = ["node", MODULES / "playwright/cli.js", "show-trace", "--host=127.0.0.1", "--port=0", "trace.zip"]
    with process.contained(show, cwd=tmp_path, env=ran.environment, stdout=subprocess.PIPE) as viewer:
        address = next(found[0] for line in viewer.stdout if (found := re.search(rb"http://\S+", line)))
        look = ["node", "-e", VIEW, address.decode(), shutil.which("chromium")]
        shown = subprocess.run(
            look, env=ran.environment, stdout=subprocess.PIPE, text=True, check=True
        ).stdout
    assert shown.startswith("Welcome ***\n")
    assert 'Fill "***"' in shown


def test_a_trace_with_a_value_pressed_key_by_key_is_refused(ran):
    trace = (ran["sign-in/pressed"].directory / "trace.zip").read_bytes()
    with pytest.raises(Unscrubbable, match="key by key"):
        Scrubber([SECRET]).file(trace)
    assert Scrubber(["another-s3cret"]).file(trace) == trace
