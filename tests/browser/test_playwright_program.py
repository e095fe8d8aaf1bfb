"""The Playwright program in real Chromium. Needs Node.js, `chromium`, `ffmpeg` and .tools/node_modules."""

import http.server
import json
import os
import shutil
import subprocess
import threading
import zipfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from seal.common.errors import SealError
from seal.engine.runners import type_named
from seal.engine.runners.playwright import PLAYWRIGHT_VERSION
from seal.engine.tree.config import RunnerConfig
from tests.engine.runners.programs import Group, write_files

MODULES = Path(__file__).parents[2] / ".tools/node_modules"
PAGE = b"""<title>Todos</title><h1>Todos</h1><button onclick="missing()">Add</button>
<p id="who"></p><script>who.textContent = document.cookie</script>"""


class Application(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.send_header("Content-Length", str(len(PAGE)))
        self.end_headers()
        self.wfile.write(PAGE)

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def group(tmp_path_factory):
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Application)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    defaults = {
        "NODE_PATH": str(MODULES),
        "SEAL_BASE_URL": f"http://127.0.0.1:{server.server_port}",
        "SEAL_VIDEO_ON_FAILURE": "true",
        "SEAL_VIDEO_ON_SUCCESS": "false",
    }
    yield lambda files, **env: Group("playwright", tmp_path_factory.mktemp("ui"), files, **defaults | env)
    server.shutdown()


def spec(*lines):
    return "\n".join(["import { test, expect } from '@playwright/test';", *lines])


def journal(word):
    return f"fs.appendFileSync('journal', {word} + ' ');"


FS = "import * as fs from 'fs';"
HOLDS = "test('holds', () => {});"
BREAKS = "test('breaks', () => { expect(1).toBe(2); });"
PASSES = spec(HOLDS)


def own_worker(teardown=""):
    fixture = f"[async ({{}}, use) => {{ await use(1); {teardown} }}, {{ scope: 'worker', auto: true }}]"
    return f"const own = test.extend({{ account: {fixture} }});"


MIXED = {
    "playwright.config.ts": """
        import { defineConfig } from '@playwright/test';
        export default defineConfig({
          testDir: './tests', testMatch: '*.e2e.ts', testIgnore: '**/red/**',
          grep: /nothing/, grepInvert: /breaks/,
          shard: { current: 2, total: 9 }, maxFailures: 1, retries: 2, workers: 4, fullyParallel: true,
          ignoreSnapshots: true, reporter: 'html', forbidOnly: true, updateSnapshots: 'all', expect: { timeout: 200 },
          webServer: { command: 'false', port: 1 },
          use: { baseURL: 'http://localhost:1', locale: 'de-DE', channel: 'chrome', headless: false },
        });
        """,
    "tsconfig.json": '{"compilerOptions": {"baseUrl": ".", "paths": {"@helpers/*": ["helpers/*"]}}}',
    "helpers/title.ts": "export const title: string = 'Todos';",
    "helpers/broken.ts": "throw new Error('helper is broken');",
    "z/first/it.spec.ts": spec(
        FS,
        "import { title } from '@helpers/title';",
        "test('page', async ({ page }) => {",
        "  await page.goto('/');",
        "  await expect(page).toHaveTitle(title);",
        "  expect(await page.evaluate(() => navigator.language)).toBe('de-DE');",
        "  await page.evaluate(() => { document.cookie = 'left=behind'; });",
        journal("process.pid") + "});",
    ),
    "z/second/it.spec.ts": spec(
        FS,
        "test('fresh context, same worker', async ({ page }) => {",
        "  await page.goto('/');",
        "  await expect(page.locator('#who')).toBeEmpty();",
        "  expect(fs.readFileSync('journal', 'utf8')).toBe(`${process.pid} `);",
        "  while (!fs.existsSync(`${process.env.SEAL_RESULTS}/z/first/passed`)) await page.title();",
        "  expect(fs.readFileSync(`${process.env.SEAL_RESULTS}/z/first/passed`, 'utf8')).toBe('1');",
        "  fs.rmSync('journal');});",
    ),
    "m/own-worker/it.spec.ts": spec(FS, own_worker(), f"own('it', () => {{ {journal('1')} }});"),
    "a/after-it/deep/it.test.mjs": spec(FS, f"test('it', () => {{ {journal('2')} }});"),
    "red/assertion/it.spec.ts": spec(
        "test('heading', async ({ page }) => {",
        "  console.log('\\x1b[31mprinted <&> é');",
        "  await page.goto('/');",
        "  await page.getByRole('button').click();",
        "  await expect(page.locator('h1')).toHaveText('Done');",
        "});",
    ),
    "red/syntax/good.spec.ts": PASSES,
    "red/syntax/it.spec.ts": spec("test('it', ( => {});"),
    "red/broken-helper/it.spec.ts": spec("import '../../helpers/broken';", HOLDS),
    "red/broken-helper-too/it.spec.ts": spec("import '../../helpers/broken';", HOLDS),
    "red/fixture/it.spec.ts": spec("test('it', ({ pgae }) => {});"),
    "red/twice/it.spec.ts": spec(HOLDS, HOLDS),
    "red/imports-test/it.spec.ts": spec("import '../../b/imported/it.spec';"),
    "b/imported/it.spec.ts": PASSES,
    "red/only/it.spec.ts": spec("test.only('focused', () => {});", BREAKS),
    "red/flaky/it.spec.ts": spec(
        FS,
        "test.describe.configure({ retries: 2 });",
        f"test('it', ({{}}, {{ retry }}) => {{ {journal('3')} expect(retry).toBe(1); }});",
    ),
    "red/after-all/it.spec.ts": spec(HOLDS, "test.afterAll(() => { throw new Error('not cleaned'); });"),
    "red/worker-teardown/it.spec.ts": spec(own_worker("throw new Error('left');"), "own('it', () => {});"),
    "b/between/it.spec.ts": PASSES,
    "red/exit/it.spec.ts": spec("test('it', () => { process.exit(0); });"),
    "red/snapshot/it.spec.ts": spec("test('it', () => { expect('new').toMatchSnapshot('a.txt'); });"),
    "red/other-snapshot/it.spec.ts": spec("test('it', () => { expect('new').toMatchSnapshot('a.txt'); });"),
    "red/other-snapshot/it.spec.ts-snapshots/a-linux.txt": "old",
    "red/extended-only/it.spec.ts": spec("const own = test.extend({});", "own.only('it', () => {});"),
    "red/whitewashed/it.spec.ts": spec("test.afterEach(({}, info) => { info.status = 'passed'; });", BREAKS),
    "red/unawaited/it.spec.ts": spec(
        "test('it', async ({ page }) => { expect(page.locator('h1')).toBeVisible({ timeout: 9000 }); });"
    ),
    "red/timeout/it.spec.ts": spec(
        "test('it', async ({ page }) => {",
        "  test.setTimeout(3000);",
        "  await page.getByText('Absent').click();",
        "});",
    ),
    "none/skip/it.spec.ts": spec(HOLDS, "test.skip('later', () => {});"),
    "none/fixme/it.spec.ts": spec("test('it', () => { test.fixme(); });"),
    "none/expected/it.spec.ts": spec("test.fail();", BREAKS),
    "none/filtered/it.spec.ts": spec(HOLDS, "test('is @slow', () => {});"),
    "none/step/it.spec.ts": spec("test('it', async () => { await test.step.skip('pay', () => {}); });"),
    "none/inner-step/it.spec.ts": spec(
        "test('it', () => test.step('buy', () => test.step('pay', step => { step.skip(); })));"
    ),
    "none/unawaited/it.spec.ts": spec(
        "test('it', () => { expect(new Promise(() => {})).resolves.toBe(1); });"
    ),
    "none/empty/it.spec.ts": spec(),
    "none/uncollected/notes.ts": PASSES,
    "b/last/it.spec.ts": PASSES,
}


@pytest.fixture(scope="module")
def mixed(group):
    overridden = [
        "-x",
        "--retries=3",
        "--workers=2",
        "--ignore-snapshots",
        "-u",
        "--shuffle",
        "7",
        "--shard=2/3",
    ]
    return group(MIXED).run(*overridden, "--grep-invert", "@slow")


def test_the_pinned_version_is_the_one_under_test():
    assert (
        json.loads((MODULES / "@playwright/test/package.json").read_text())["version"] == PLAYWRIGHT_VERSION
    )


@pytest.mark.parametrize(
    "name", ["z/first", "z/second", "m/own-worker", "a/after-it", "b/imported", "b/between", "b/last"]
)
def test_sound_outcomes_pass(mixed, name):
    assert mixed[name].verdict == "1", mixed[name].log
    assert mixed[name].files == {"log.txt", "junit.xml", "passed"}
    assert [case.is_passed for case in mixed[name].cases] == [True]


def test_outcomes_run_once_each_in_the_order_given(mixed):
    assert (mixed.copy / "journal").read_text() == "1 2 3 "


@pytest.mark.parametrize(
    ("name", "cause", "place"),
    [
        ("red/assertion", 'Expected: "Done"; Received: "Todos"', "red/assertion/it.spec.ts:6"),
        ("red/syntax", "Did not load: SyntaxError", "red/syntax/it.spec.ts:2"),
        ("red/broken-helper", "Did not load: Error: helper is broken", "helpers/broken.ts:1"),
        ("red/broken-helper-too", "Did not load: Error: helper is broken", "helpers/broken.ts:1"),
        ("red/fixture", 'unknown parameter "pgae"', "red/fixture/it.spec.ts:2"),
        ("red/twice", 'Duplicate test title "holds"', "red/twice/it.spec.ts:3"),
        ("red/imports-test", "imports the test file b/imported/it.spec.ts", "red/imports-test/it.spec.ts:1"),
        ("red/only", "Expected: 2; Received: 1", "red/only/it.spec.ts:3"),
        ("red/flaky", "Expected: 1; Received: 0", "red/flaky/it.spec.ts:4"),
        ("red/after-all", "not cleaned", "red/after-all/it.spec.ts:3"),
        ("red/worker-teardown", "Outside a test: Error: left", "red/worker-teardown/it.spec.ts:2"),
        ("red/exit", "worker process exited unexpectedly", "red/exit/it.spec.ts:2"),
        ("red/snapshot", "snapshot doesn't exist", "red/snapshot/it.spec.ts:2"),
        ("red/other-snapshot", "toMatchSnapshot", "red/other-snapshot/it.spec.ts:2"),
        ("red/extended-only", "focused with '.only'", "red/extended-only/it.spec.ts:3"),
        ("red/whitewashed", "Expected: 2; Received: 1", "red/whitewashed/it.spec.ts:3"),
        ("red/unawaited", "toBeVisible", "red/unawaited/it.spec.ts:2"),
        ("red/timeout", "Test timeout of 3000ms exceeded", "red/timeout/it.spec.ts:4"),
    ],
)
def test_a_failure_names_its_cause_and_line(mixed, name, cause, place):
    assert mixed[name].verdict == "0"
    assert cause in mixed[name].reason
    assert mixed[name].reason.endswith(f"({place})")
    assert any(case.is_failure for case in mixed[name].cases)


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("none/skip", "later was skipped"),
        ("none/fixme", "it was skipped"),
        ("none/expected", "is expected to fail"),
        ("none/filtered", "is @slow did not run"),
        ("none/step", 'skipped the step "pay" (none/step/it.spec.ts:2)'),
        ("none/inner-step", 'skipped the step "pay"'),
        ("none/unawaited", "an `await` is missing"),
        ("none/empty", "none was collected"),
        ("none/uncollected", "none was collected"),
    ],
)
def test_what_was_not_seen_to_hold_has_no_verdict(mixed, name, reason):
    assert mixed[name].verdict == "none"
    assert reason in mixed[name].reason


def test_a_failure_leaves_what_explains_it(mixed):
    result = mixed["red/assertion"]
    assert result.log.startswith("FAILED red/assertion/it.spec.ts")
    for part in (
        ">    6 |   await expect(",
        "printed <&> é",
        "[page] ReferenceError: missing is not defined",
        "[source] http://127.0.0.1:",
    ):
        assert part in result.log
    assert "\x1b" not in result.log
    assert str(mixed.copy) not in result.log
    assert (result.directory / "screenshot.png").read_bytes().startswith(b"\x89PNG")
    assert (result.directory / "video.webm").read_bytes().startswith(b"\x1a\x45\xdf\xa3")
    assert "test.trace" in zipfile.ZipFile(result.directory / "trace.zip").namelist()


def test_a_crash_or_a_hang_costs_only_its_own_outcome(group):
    hang = "fs.writeFileSync('hanging', ''); for (;;);"
    files = {
        "e/before/it.spec.ts": PASSES,
        "e/exits-on-import/it.spec.ts": spec(HOLDS, "process.exit(0);"),
        "e/rejects-on-import/it.spec.ts": spec(HOLDS, "Promise.reject(new Error('stray'));"),
        "e/hangs-on-import/it.spec.ts": spec(FS, hang),
        "e/hangs/it.spec.ts": spec(
            FS, f"test('it', async ({{ request }}) => {{ await request.get('/'); {hang} }});"
        ),
        "e/after/it.spec.ts": PASSES,
    }
    ran = group(files).run()
    assert list(ran.verdicts.values()) == ["1", "blamed", "blamed", "blamed", "blamed", "1"]
    assert "stray" in ran["e/rejects-on-import"].log


WHO = spec(
    FS,
    "test('who', async ({ page }, { project }) => {",
    "  await page.goto('/');",
    "  await expect(page.locator('#who')).toHaveText(project.name === 'guest' ? '' : 'user=ada');",
    journal("project.name + process.env.FROM_SET_UP") + "});",
)
LOGIN = {
    "package.json": '{"type": "module"}',
    "playwright.config.js": """
        import { devices } from '@playwright/test';
        const use = { storageState: 'helpers/user.json' };
        export default {
          globalSetup: './helpers/global.js',
          projects: [
            { name: 'login', testMatch: /.*\\.setup\\.js/ },
            { name: 'member', use: { ...devices['Desktop Chrome'], ...use },
              dependencies: ['login'], testMatch: 'member.spec.js' },
            { name: 'guest', testMatch: 'guest.spec.js' },
            { name: 'firefox', use: devices['Desktop Firefox'] },
          ],
        };
        """,
    "helpers/global.js": """
        import { chromium } from '@playwright/test';
        export default async () => {
          await (await chromium.launch()).close();
          process.env.FROM_SET_UP = '!';
        };
        """,
    "helpers/login.setup.js": spec(
        "test('log in', async ({ page }) => {",
        "  expect(process.env.PASSWORD).toBe('right');",
        "  await page.goto('/');",
        "  await page.evaluate(() => { document.cookie = 'user=ada'; });",
        "  await page.context().storageState({ path: 'helpers/user.json' });",
        "});",
    ),
    "e/a/member.spec.js": WHO,
    "e/b/guest.spec.js": WHO,
    "e/c/member.spec.js": WHO,
    "e/unclaimed/guest.spec.js": PASSES,
    "e/unclaimed/other.spec.js": spec(BREAKS),
}


def test_projects_log_in_and_share_out_the_tests_without_changing_the_order(group):
    ran = group(LOGIN, PASSWORD="right", SEAL_VIDEO_ON_SUCCESS="true").run()
    assert list(ran.verdicts.values()) == ["1", "1", "1", "none"], ran["e/a"].log
    assert (ran.copy / "journal").read_text() == "member! guest! member! "
    assert "video.webm" in ran["e/a"].files


@pytest.mark.parametrize(
    ("files", "arguments", "reason"),
    [
        ({}, [], 'Expected: "right"; Received: "wrong" (helpers/login.setup.js:3)'),
        ({"helpers/global.js": "throw new Error('no seed');"}, [], "no seed (helpers/global.js:1)"),
        ({"playwright.config.js": "throw new Error('bad');"}, [], "Error: bad (playwright.config.js:1)"),
        ({}, ["--no-such-flag"], "unknown option '--no-such-flag'"),
    ],
)
def test_broken_set_up_fails_every_outcome_with_its_cause(group, files, arguments, reason):
    ran = group(LOGIN | files, PASSWORD="wrong").run(*arguments)
    for name in ran.names:
        assert ran[name].verdict == "0"
        assert ran[name].reason.startswith("The group's ")
        assert ran[name].reason.endswith(reason)


def test_a_usual_config_passes_sound_tests_in_the_trees_order(group):
    def writes(word, declare="test"):
        return f"{declare}('{word}', () => {{ {journal(repr(word))} }});"

    files = {
        "playwright.config.ts": """
            export default {
              testDir: './tests', fullyParallel: true, forbidOnly: !!process.env.CI, retries: process.env.CI ? 2 : 0,
              globalSetup: './helpers/seed.ts',
              projects: [
                { name: 'setup', testMatch: /.*\\.setup\\.ts/, teardown: 'clean' },
                { name: 'clean', testDir: './tests/support', testMatch: '*.teardown.ts' },
                { name: 'chromium', dependencies: ['setup'] },
              ],
            };
            """,
        "auth.setup.ts": spec(FS, writes("login")),
        "auth.teardown.ts": spec(FS, writes("logout")),
        "helpers/seed.ts": f"{FS} export default () => {{ {journal(repr('seed'))} process.env.ROWS = 'a'; }};",
        "e/a/it.spec.ts": spec(FS, "process.env.ROWS.length;", writes("a")),
        "e/b/it.spec.ts": spec(FS, own_worker(), writes("b1", "own"), writes("b2")),
        "e/c/it.spec.ts": spec(
            FS,
            "test.describe.configure({ mode: 'parallel' });",
            f"test.describe('hooked', () => {{ test.beforeAll(() => {{}}); {writes('c')} }});",
            writes("c"),
        ),
        "e/d/it.spec.ts": spec(FS, own_worker(), writes("d", "own")),
        "e/e/it.spec.ts": spec(FS, writes("e")),
    }
    ran = group(files, CI="true").run()
    assert set(ran.verdicts.values()) == {"1"}, ran["e/a"].log
    assert (ran.copy / "journal").read_text() == "seed login a b1 b2 c c d e logout "


def test_a_failed_global_teardown_is_not_green(group):
    files = {
        "playwright.config.js": "module.exports = { globalTeardown: './helpers/end.js' };",
        "helpers/end.js": "module.exports = () => { throw new Error('left behind'); };",
        "e/a/it.spec.js": PASSES,
    }
    assert group(files).run()["e/a"].reason == "Outside a test: Error: left behind (helpers/end.js:1)"


def test_without_ffmpeg_the_video_is_left_out(group, tmp_path):
    (tmp_path / "chromium").write_text(f'#!/bin/sh\nPATH=/usr/bin:/bin exec {shutil.which("chromium")} "$@"')
    (tmp_path / "chromium").chmod(0o755)
    (tmp_path / "node").symlink_to(shutil.which("node"))
    test = spec("test('it', async ({ page }) => { await page.goto('/'); expect(1).toBe(2); });")
    result = group({"e/a/it.spec.ts": test}, PATH=str(tmp_path)).run()["e/a"]
    assert "Expected: 2" in result.reason
    assert "No video: the runner image has no ffmpeg." in result.log
    assert {"screenshot.png", "trace.zip"} <= result.files
    assert "video.webm" not in result.files


def test_debugging_shows_playwrights_output_and_records_nothing(group):
    debugged = group(LOGIN | {"e/a-too/guest.spec.js": spec(BREAKS)}, PASSWORD="right", NODE_PATH="")
    done = debugged.debug("e/a", checkout=MODULES.parent / "group")
    assert done.returncode == 0, done.stdout + done.stderr
    assert "2 passed" in done.stdout
    assert not list(debugged.results.iterdir())


def test_debugging_without_playwright_gives_the_install_command(tmp_path, monkeypatch):
    monkeypatch.delenv("NODE_PATH", raising=False)
    write_files(tmp_path, {"node_modules/@playwright/test/package.json": '{"version": "1.9.0"}'})
    with pytest.raises(SealError) as raised:
        type_named("playwright").debug_command(tmp_path, "e/a", [])
    assert f"npm install --global @playwright/test@{PLAYWRIGHT_VERSION}" in raised.value.fix


def install_packages(home, dependencies):
    """The image's last step, on a base that holds Playwright and version 1 of `greeting`."""
    base = shutil.copytree(MODULES, home / "base/node_modules", symlinks=True)
    (home / "node_modules").symlink_to(base)
    files = {
        "base/node_modules/greeting/package.json": '{"version": "1.0.0"}',
        "group/package.json": "\ufeff" + json.dumps({"devDependencies": dependencies}),
    }
    write_files(home, files)
    runner = RunnerConfig(name="group", runner_type="playwright")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DOCKER_BUILDKIT", "0")  # So that the step mounts none of this machine's settings.
        build, _ = runner.type.image(SimpleNamespace(directory=home), runner)
    step = build["dockerfile_contents"].splitlines()[-2]
    environment = {**os.environ, "SEAL_RUNNER_HOME": str(home), "npm_config_offline": "true"}
    subprocess.run(json.loads(step.removeprefix("RUN ")), env=environment, check=True)


def test_packages_that_the_base_holds_are_not_installed(tmp_path):
    install_packages(tmp_path, {"@playwright/test": "1.40.0", "@types/node": "^22", "greeting": "^1"})
    assert os.listdir(tmp_path / "group") == ["package.json"]


def test_other_packages_are_installed_beside_the_bases_playwright(group, tmp_path):
    package = {"package.json": '{"name": "greeting", "version": "2.0.0"}', "index.js": "exports.word = 'hi';"}
    write_files(tmp_path / "greeting", package)
    install_packages(tmp_path, {"greeting": f"file:{tmp_path / 'greeting'}"})
    test = spec("import { word } from 'greeting';", "test('it', () => { expect(word).toBe('hi'); });")
    ran = group({"e/a/it.spec.ts": test}, NODE_PATH=str(tmp_path / "node_modules")).run()
    assert ran["e/a"].verdict == "1", ran["e/a"].log
