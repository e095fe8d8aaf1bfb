import pytest

from seal.engine.checks.outcome_tree import findings

CONFIG = "seal-test-config.json"
PAY = "g/cart/pay"
NAP = "export const nap = (ms: number) => new Promise(resolve => setTimeout(resolve, ms));"
SOUND = {
    "tap": {"g/run": "#!/bin/sh\n", f"{PAY}/test.sh": ""},
    "custom": {"g/Dockerfile": "", f"{PAY}/check.rb": ""},
    "playwright": {f"{PAY}/pay.spec.ts": ""},
    "pytest": {f"{PAY}/test_pay.py": ""},
    "mcp": {f"{PAY}/seal-mcp.yaml": "fail_under: B\n"},
}


def build(checkout, runner_type, changes=(), **runner):
    config = {"runner": [{"name": "g", "runner_type": runner_type, **runner}]}
    files = {CONFIG: config, f"{PAY}/prompt.md": "# I can pay\n", **SOUND[runner_type], **dict(changes)}
    return checkout.write({f"outcomes/{path}": text for path, text in files.items() if text is not None})


def found(checkout):
    return [(f.code, f.place.removeprefix("outcomes/")) for f in findings(checkout.tree)]


@pytest.mark.parametrize("runner_type", SOUND)
def test_a_sound_tree_has_no_findings(checkout, runner_type):
    harmless = [
        "README.md",
        "g/.env",
        "g/cart/.notes",
        "g/.cache/a/prompt.md",
        "g/cart/.DS_Store",
        "g/helpers/a/b.js",
    ]
    untranslated = {"g/cart/undo/prompt.md": "\ufeff\r\n#\u00a0J'annule ça\r\n", "g/cart/undo/.gitkeep": ""}
    assert found(build(checkout, runner_type, dict.fromkeys(harmless, "") | untranslated)) == []


@pytest.mark.parametrize(
    ("runner_type", "path", "text", "code", "place"),
    [
        ("tap", f"{PAY}/prompt.md", None, "no-prompt", PAY),
        ("tap", f"{PAY}/prompt.md", "I can pay\n# later", "no-headline", f"{PAY}/prompt.md:1"),
        ("tap", f"{PAY}/prompt.md", "# é".encode("utf-16"), "unreadable-file", None),
        ("tap", f"{PAY}/quarantine.md", "\ufeff \r\n", "empty-quarantine", None),
        ("tap", "g/My_Cart/pay/prompt.md", "# x", "bad-name", "g/My_Cart"),
        ("tap", "g/cart/a--b/prompt.md", "# x", "bad-name", "g/cart/a--b"),
        ("tap", "g/cart/notes.txt", "", "stray-file", None),
        ("tap", "prompt.md", "# x", "misplaced-prompt", None),
        ("pytest", "g/prompt.md", "# x", "misplaced-prompt", None),
        ("tap", "g/cart/prompt.md", "# x", "misplaced-prompt", None),
        ("tap", f"{PAY}/more/prompt.md", "# x", "misplaced-prompt", None),
        ("tap", "g/helpers/x/prompt.md", "# x", "prompt-in-helpers", None),
        ("tap", "other/cart/pay/prompt.md", "# x", "group-without-runner", "other"),
        ("tap", "g/run", None, "missing-run", None),
        ("tap", "g/run", "echo", "run-not-executable", None),
        ("tap", "g/run", "#!/bin/sh\r\n", "run-cannot-start", "g/run:1"),
        ("custom", "g/Dockerfile", None, "missing-dockerfile", f"{CONFIG}:3"),
        ("playwright", "g/login.ts", "", "stray-file", None),
        ("playwright", "g/helpers/login.test.mjs", "", "test-in-helpers", None),
        ("playwright", f"{PAY}/more.ts", "test('x', () => {});", "not-collected", None),
        ("pytest", "g/test_all.py", "", "stray-file", None),
        ("pytest", "g/helpers/test_data.py", "", "test-in-helpers", None),
        ("pytest", f"{PAY}/more.py", "def test_more(): ...", "not-collected", None),
        ("pytest", f"{PAY}/build/test_more.py", "def test_more(): ...", "not-collected", None),
        ("mcp", f"{PAY}/seal-mcp.yaml", "# fail_under: B\nurl: x\n", "no-fail-under", None),
        ("mcp", f"{PAY}/seal-mcp.yaml", "url: x\n\ta: b", "unreadable-file", f"{PAY}/seal-mcp.yaml:2"),
    ],
)
def test_each_fault_is_one_finding(checkout, runner_type, path, text, code, place):
    assert found(build(checkout, runner_type, {path: text})) == [(code, place or path)]


@pytest.mark.parametrize("runner_type", ["playwright", "pytest", "mcp"])
def test_a_translation_with_nothing_to_collect(checkout, runner_type):
    changes = dict.fromkeys(SOUND[runner_type]) | {f"{PAY}/pay.txt": ""}
    assert found(build(checkout, runner_type, changes)) == [("not-collected", PAY)]


def test_a_runner_without_a_group_names_its_line(checkout):
    assert found(build(checkout, "tap", name="gee")) == [
        ("group-without-runner", "g"),
        ("runner-without-group", f"{CONFIG}:4"),
    ]


def test_a_broken_config_does_not_hide_the_rest(checkout):
    build(checkout, "tap", {f"{PAY}/quarantine.md": ""}, retries=2)
    assert [code for code, _ in found(checkout)] == ["config-field", "empty-quarantine"]


def test_a_build_may_have_a_directory_of_its_own_but_only_inside_the_tree(checkout):
    build(checkout, "custom", {"image/Dockerfile": ""}, dockerfile="image/Dockerfile", dockerfile_context=".")
    assert found(checkout) == []
    build(checkout, "custom", dockerfile="image/Dockerfile", dockerfile_context="../services")
    assert found(checkout) == [("build-path-leaves-tree", f"{CONFIG}:7")]


@pytest.mark.parametrize(
    ("link", "target", "codes"),
    [
        (f"{PAY}/lib.sh", "test.sh", []),
        (f"{PAY}/lib.sh", "../../../../free/lib.sh", ["symlink-leaves-tree"]),
        ("g/helpers", "../../free", ["symlink-leaves-tree"]),
        ("g/.env", "../../free/lib.sh", ["symlink-leaves-tree"]),
        (f"{PAY}/lib.py", "gone.py", ["unreadable-file"]),
    ],
)
def test_links_must_stay_in_the_tree(checkout, link, target, codes):
    build(checkout, "tap").write({"free/lib.sh": ""})
    (checkout.root / "outcomes" / link).symlink_to(target)
    assert found(checkout) == [(code, link) for code in codes]


def test_a_test_that_git_ignores(checkout):
    build(checkout, "tap", {"g/.env": "", f"{PAY}/__pycache__/x.pyc": ""})
    checkout.write({".gitignore": "*.sh\n.env\n__pycache__\n"}).git("init")
    assert found(checkout) == [("ignored-by-git", f"{PAY}/test.sh")]
    checkout.git("add", "--force", f"outcomes/{PAY}/test.sh")
    assert found(checkout) == []


def test_a_helpers_sleep_is_a_fixed_wait_where_it_is_called(checkout):
    test = "import { nap } from '../../helpers/time';\nawait nap(5);\nwhile (!ready()) await nap(5);"
    build(checkout, "playwright", {"g/helpers/time.ts": NAP, f"{PAY}/pay.spec.ts": test})
    assert found(checkout) == [("clock-wait", f"{PAY}/pay.spec.ts:2")]


@pytest.mark.parametrize(
    "name", ["Quarantine.md", "QUARANTINE", "quarantine.txt", "PROMPT.md", "prompt.md.txt"]
)
def test_a_near_miss_of_a_prompts_or_a_quarantines_name_is_named(checkout, name):
    instead = {f"{PAY}/prompt.md": None} if name.lower().startswith("prompt") else {}
    build(checkout, "tap", {f"{PAY}/{name}": "# I can pay\n\nIt races.", **instead})
    assert found(checkout) == [("misnamed-file", f"{PAY}/{name}")]
    assert not checkout.tree.outcomes[PAY].quarantined


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("# Quarantine\n", None),
        ("\ufeff#\r\n## Why\r\n<!-- say\r\nwhy -->\r\n", None),
        ("Quarantine\n==========\n", None),
        ("# Quarantine\n\nIt races.\n", "It races."),
        ("#12 races", "#12 races"),
    ],
)
def test_a_heading_is_no_reason_for_a_quarantine(checkout, text, reason):
    build(checkout, "tap", {f"{PAY}/quarantine.md": text, f"{PAY}/prompt.txt": "a test's data"})
    assert checkout.tree.outcomes[PAY].quarantine == reason
    assert found(checkout) == ([] if reason else [("empty-quarantine", f"{PAY}/quarantine.md")])


def test_a_pytest_root_holds_what_its_requirements_include(checkout):
    files = {"g/requirements.txt": "-c pins.txt\n-r ../../app.txt\n", "g/pins.txt": "", "g/pip.conf": ""}
    build(checkout, "pytest", files | {"g/old.txt": ""})
    assert found(checkout) == [("stray-file", "g/old.txt"), ("build-path-leaves-tree", "g/requirements.txt")]


def test_a_playwright_root_holds_the_setup_files_that_its_config_names(checkout):
    config = """// './old-setup'
    export default { globalSetup: require.resolve('./global-setup'), projects: [
      { testMatch: /.*\\.setup\\.ts/ }, { testMatch: '**/*.teardown.ts' },
      { testMatch: '**/*.spec.ts' }] };"""
    fine = [
        "global-setup.ts",
        "auth.setup.ts",
        "db.teardown.ts",
        "package.json",
        "yarn.lock",
        "tsconfig.json",
    ]
    files = {f"g/{name}": "" for name in [*fine, "old-setup.ts", "top.spec.ts"]}
    build(checkout, "playwright", files | {"g/playwright.config.ts": config})
    assert found(checkout) == [("stray-file", "g/old-setup.ts"), ("stray-file", "g/top.spec.ts")]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("a();\r\nawait page\r\n  .waitForTimeout(5);", [("clock-wait", 3)]),
        (
            "/* a\n */ test.only('x', f);\ntest.describe.serial.only('y', f)",
            [("test-only", 2), ("test-only", 3)],
        ),
        ("go('http://x'); page.waitForTimeout(1)", [("clock-wait", 1)]),
        ("x = /['`]/; page.waitForTimeout(1)", [("clock-wait", 1)]),
        ("x = a / b; page.waitForTimeout(1); y = c / d", [("clock-wait", 1)]),
        ("`a\n${ {b: page.waitForTimeout(1)} }\nwaitForTimeout`", [("clock-wait", 2)]),
        ("// page.waitForTimeout(1)\n/* test.only(\n*/", []),
        ('say(\'test.only(\', "a\\" waitForTimeout", `${`test.only`}`, /waitForTimeout/)', []),
        ("await new Promise(r => setTimeout(r, 500));", [("clock-wait", 1)]),
        ("await new Promise<void>((done) => {\n  setTimeout(() => done(), 5);\n});", [("clock-wait", 1)]),
        ("page.evaluate(() => new Promise(function (r) { window.setTimeout(r, 9) }))", [("clock-wait", 1)]),
        ("import { setTimeout } from 'node:timers/promises';\nawait setTimeout(500);", [("clock-wait", 2)]),
        ("import { setTimeout as nap } from 'timers/promises';\nawait nap(500);", [("clock-wait", 2)]),
        ("await timers.setTimeout(5)\nawait scheduler.wait(5)", [("clock-wait", 1), ("clock-wait", 2)]),
        ("const nap = util.promisify(setTimeout);\nawait nap(5);", [("clock-wait", 2)]),
        ("import delay from 'delay';\nawait delay(5);", [("clock-wait", 2)]),
        (f"{NAP}\nfor (const item of items) {{ add(item); await nap(5); }}", [("clock-wait", 2)]),
        (f"{NAP}\nwhile (Date.now() < end) await nap(5);", [("clock-wait", 2)]),
        (f"{NAP}\nwhile (!ready()) poke();\nawait nap(5);", [("clock-wait", 3)]),
        ("async function buy() { await new Promise(r => setTimeout(r, 5)); pay(); }", [("clock-wait", 1)]),
        ("test('a', async () => { await new Promise(r => setTimeout(r, 5)); });", [("clock-wait", 1)]),
        (f"{NAP}\nwhile (!(await ready())) await nap(5);\ndo {{ await nap(5); }} while (!ready());", []),
        (f"{NAP}\nfor (let n = 0; n < 9; n++) {{ if (await ready()) break; await nap(5); }}", []),
        (f"{NAP}\nasync function poll() {{ if (ready()) return; await nap(5); return poll(); }}", []),
        ("function nap(ms: number): Promise<void> { return new Promise(r => setTimeout(r, ms)); }", []),
        ("await Promise.race([reply, new Promise(r => setTimeout(r, 500))]);", []),
        ("page.route('**', async route => { await new Promise(r => setTimeout(r, 500)); go(); });", []),
        ("new Promise((_, fail) => setTimeout(fail, 9)); await new Promise(r => setTimeout(r, 0));", []),
        ("test.setTimeout(5000); await test.info().setTimeout(9); setTimeout(close, 5);", []),
        ("options.only = latest.only; test.onlyOnce()", []),
    ],
)
def test_only_javascript_code_counts(checkout, source, expected):
    build(checkout, "playwright", {"g/helpers/x.ts": source})
    assert found(checkout) == [(code, f"g/helpers/x.ts:{line}") for code, line in expected]


@pytest.mark.parametrize(
    ("source", "lines"),
    [
        ("import time\ntime.sleep(1)", [2]),
        ("import time as t\nfrom time import sleep as nap\nt.sleep(1)\nnap(1)", [3, 4]),
        ("for item in items:\n  add(item)\n  time.sleep(1)", [3]),
        ("while not ready():\n  pass\nelse:\n  time.sleep(1)", [4]),
        ("page.wait_for_timeout(5)", [1]),
        (
            "async def f():\n  await asyncio.sleep(1)\n  await anyio.sleep(1)\n  await asyncio.sleep(0)",
            [2, 3],
        ),
        ("from asyncio import sleep\npause = time.sleep\nsleep(1)\npause(1)", [3, 4]),
        ("threading.Event().wait(1)\nos.system('sleep 1')\nsubprocess.run(['sleep', '1'])", [1, 2, 3]),
        ("while time.monotonic() < end:\n  time.sleep(1)", [2]),
        ("while time.time() < end and not done:\n  time.sleep(1)\nready.wait(5)", []),
        ("while time.time() < end:\n  assert quiet()\n  time.sleep(1)", []),
        ("while not ready():\n  time.sleep(1)", []),
        ("for _ in range(9):\n  if ready(): break\n  time.sleep(1)", []),
        ("# time.sleep(1)\n'time.sleep(1)'\nbaby.sleep()", []),
    ],
)
def test_python_may_sleep_only_while_polling(checkout, source, lines):
    build(checkout, "pytest", {f"{PAY}/test_pay.py": source})
    assert found(checkout) == [("clock-wait", f"{PAY}/test_pay.py:{line}") for line in lines]
