"""The HTML report in real Chromium. Needs Node.js, `chromium` and .tools/node_modules."""

import json
import os
import shutil
import subprocess

import pytest

from tests.evidence import PNG, SLUG, STORE, TRACEBACK, UNRULY, leave, run_suite
from tests.projects import REPOSITORY, Checkout

LOOK = """
const [executablePath, url] = process.argv.slice(1);
const args = ['--disable-gpu', '--disable-quic', '--no-first-run', '--disable-background-networking',
  '--disable-component-update', '--disable-sync'];
const measure = () => {
  const colour = (node, property) => getComputedStyle(node)[property].match(/[\\d.]+/g).map(Number);
  const behind = node => colour(node, 'backgroundColor')[3] === 0 ? behind(node.parentElement)
    : colour(node, 'backgroundColor');
  const worded = [...document.body.querySelectorAll('*')].filter(node => node.firstChild?.data?.trim());
  return {
    text: document.body.innerText,
    background: behind(document.body),
    colours: worded.map(node => [colour(node, 'color'), behind(node)]),
    images: [...document.images].map(image => image.naturalWidth),
    scripts: document.scripts.length,
    overflows: document.documentElement.scrollWidth > innerWidth,
  };
};
(async () => {
  const browser = await require('playwright-core').chromium.launch({ executablePath, args });
  const seen = {};
  for (const [colorScheme, width] of [['light', 1280], ['dark', 380]]) {
    const page = await browser.newPage({ colorScheme, offline: true, viewport: { width, height: 800 } });
    const events = [];
    page.on('request', request => events.push(request.url()));
    page.on('console', message => events.push(message.text()));
    await page.goto(url);
    const before = await page.evaluate(measure);
    await page.click('#held summary');
    seen[colorScheme] = { ...before, events, opened: await page.innerText('#held') };
  }
  console.log(JSON.stringify(seen));
  await browser.close();
})();
"""


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    checkout = Checkout(tmp_path_factory.mktemp("report") / "shop")
    checkout.write({"outcomes/api/a/excused/quarantine.md": "The sandbox is down."})
    tests = {"api/a/holds": "true", "api/a/excused": "false", "api/a/wish": None}
    run_suite(checkout, {**tests, SLUG: "! grep -q edited services/api/src/store.py"})
    checkout.write({"services/api/src/store.py": f"{STORE}# edited\n"})
    checkout.write({f"outcomes/{SLUG}/prompt.md": f"# {UNRULY} {'long' * 60}\n"})
    checkout.write({"outcomes/api/a/holds/prompt.md": "# it holds\n\nIn every case."})
    checkout.seal("outcomes", "run", "--all")
    leave(checkout, {"services/api.log": TRACEBACK, "screenshot.png": PNG, "log.txt": "<img src=x>" * 90})
    path = checkout.root.parent / "report.html"
    assert checkout.seal("outcomes", "report", "--format", "html", "--out", str(path)).code == 0
    shutil.rmtree(checkout.root)
    environment = {**os.environ, "NODE_PATH": str(REPOSITORY / ".tools/node_modules")}
    command = ["node", "-e", LOOK, shutil.which("chromium"), path.as_uri()]
    return json.loads(subprocess.check_output(command, env=environment, timeout=120))


def luminance(colour):
    linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in (n / 255 for n in colour)]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


def test_it_shows_the_failure_first_with_its_screenshot_and_the_loop(seen):
    page = seen["light"]
    order = [
        "Red: 1 of 4",
        "services/api/src/store.py:2",
        "KeyError: 7",
        "sandbox",
        "it holds",
        "The loop on",
    ]
    positions = [page["text"].index(words) for words in order]
    assert positions == sorted(positions) and page["images"] == [1]
    assert "In every case." not in page["text"] and "In every case." in page["opened"]


def test_it_fetches_nothing_and_runs_nothing(seen):
    page = seen["light"]
    assert [event.rpartition("/")[2] for event in page["events"]] == ["report.html"]
    assert page["scripts"] == 0 and "<script>alert(1)</script>" in page["text"]


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_it_is_legible_wide_and_narrow_in_light_and_dark(seen, scheme):
    page = seen[scheme]
    assert (luminance(page["background"]) > 0.5) == (scheme == "light") and not page["overflows"]
    assert len(page["colours"]) > 20
    for pair in page["colours"]:
        darker, lighter = sorted(map(luminance, pair))
        assert (lighter + 0.05) / (darker + 0.05) >= 4.5, pair
