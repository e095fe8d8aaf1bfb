// A run of Playwright that runs no test. It shows which outcomes load, what they declare, and the order in
// which Playwright would take their tests. This is its config, its reporter and the function that starts it.
const { spawnSync } = require('child_process');
const fs = require('fs');
const { Outcome } = require('./outcome.cjs');
const { CLI, SCRATCH, TEST_FILE, fileOf, literal, names, outcomeOf, outside, titleOf } = require('./names.cjs');

const mode = process.env.SEAL_PLAYWRIGHT_SURVEY;
const FINDINGS = `${SCRATCH}/survey.json`;
const MARK = /seal-mark-(\d+)$/;
const markFile = index => `${SCRATCH}/marks/${index}.mjs`;

module.exports = class Survey {
  static underWay = Boolean(mode);

  // Gives `{ tests, errors }`. An error in a helper names no outcome, so a second survey puts marks among the errors.
  static of(surveyed, configFile) {
    fs.mkdirSync(`${SCRATCH}/marks`, { recursive: true });
    // The pause lets a promise that the outcome before left rejected end the process.
    for (let index = 0; index <= surveyed.length; index++)
      fs.writeFileSync(markFile(index), `await new Promise(setImmediate); globalThis.sealMark(${index});`);
    const first = start('tests', surveyed, configFile);
    return first.errors.every(({ outcome }) => outcome) ? first : start('errors', surveyed, configFile);
  }

  // Files load in the order of the projects, so a mark between two outcomes shows whose turn it is.
  static config(testing, takingAll) {
    if (process.env.TEST_WORKER_INDEX) throw new Error('A survey runs no test');
    globalThis.sealMark = index => {
      if (index) new Outcome(names[index - 1]).emit('leave');
      if (index < names.length) new Outcome(names[index]).emit('begin');
      if (mode === 'errors') throw new Error(`seal-mark-${index}`);
    };
    const loader = takingAll(testing[0]);
    const mark = index => ({ ...loader, testDir: SCRATCH, testMatch: new RegExp(`^${literal(markFile(index))}$`) });
    const loading = names.flatMap((name, index) => [mark(index), { ...loader, testDir: name }]);
    const running = testing.map((project, index) =>
      ({ ...project, name: `seal-project-${index}`, testIgnore: [project.testIgnore, outside(names)].flat() }));
    const projects = [...loading, mark(names.length), ...running]
      .map(project => ({ ...project, default: true, dependencies: [], teardown: undefined, repeatEach: 1 }));
    return { projects, globalSetup: undefined, globalTeardown: undefined, forbidOnly: true, maxFailures: 0 };
  }

  tests = new Map();
  errors = [];
  turns = 0;

  onBegin(config, suite) {
    for (const test of suite.allTests()) {
      test.expectedStatus = 'skipped';
      const outcome = outcomeOf(fileOf(test));
      const project = test.parent.project().name.match(/^seal-project-(\d+)$/)?.[1];
      this.tests.set(test, { outcome, title: titleOf(test), project: project && Number(project), place: this.tests.size });
      // Playwright objects only when it has been asked for both files.
      const { file } = test.location;
      if (TEST_FILE.test(file) && outcomeOf(file) !== outcome && !file.includes('/helpers/'))
        this.onError({ message: `It imports the test file ${file}`, location: { file: fileOf(test), line: 1 } });
    }
  }

  onTestBegin(test) { this.tests.get(test).turn = this.turns++; }

  onError(error) {
    const mark = error.message?.match(MARK);
    if (mark) return void (this.loading = names[mark[1]]);
    const message = error.message?.replace(/^Error: duplicate test title/, 'Duplicate test title')
      .replace(/.* should not import test file "(.*)"/, 'It imports the test file $1');
    const outcome = this.loading ?? (TEST_FILE.test(error.location?.file) && outcomeOf(error.location.file));
    this.errors.push({ outcome: names.includes(outcome) ? outcome : undefined, error: { ...error, message } });
  }

  onEnd() { fs.writeFileSync(FINDINGS, JSON.stringify({ tests: [...this.tests.values()], errors: this.errors })); }

  printsToStdio() { return true; }
};

function start(wanted, surveyed, configFile) {
  fs.rmSync(FINDINGS, { force: true });
  const options = [
    ...JSON.parse(process.env.SEAL_PLAYWRIGHT_LOAD_OPTIONS), `--config=${configFile}`, `--reporter=${__filename}`,
    `--output=${SCRATCH}/output`, '--pass-with-no-tests'];
  const env = { ...process.env, SEAL_PLAYWRIGHT_SURVEY: wanted, SEAL_PLAYWRIGHT_OUTCOMES: surveyed.join(' ') };
  const stdio = ['ignore', 'ignore', 'pipe', 1];
  const { stderr } = spawnSync(process.execPath, [CLI, 'test', ...options], { env, stdio, maxBuffer: Infinity });
  if (fs.existsSync(FINDINGS)) return JSON.parse(fs.readFileSync(FINDINGS, 'utf8'));
  // The outcome that was loading is still under way, and so takes the blame.
  fs.writeSync(2, stderr.subarray(-20000));
  process.exit(1);
}
