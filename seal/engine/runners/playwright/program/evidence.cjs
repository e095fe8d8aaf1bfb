// What one outcome leaves in the results directory.
const fs = require('fs');
const path = require('path');
const { stripVTControlCharacters } = require('util');

const root = `${process.cwd()}/`;
const plain = text => stripVTControlCharacters(text).replaceAll(`file://${root}`, '').replaceAll(root, '')
  .replace(/[\0-\x08\x0b-\x1f\ufffe\uffff]/g, '');
const ENTITIES = { '<': '&lt;', '>': '&gt;', '&': '&amp;', '"': '&quot;' };
const xml = text => plain(text).replace(/[<>&"]/g, character => ENTITIES[character]);
const FOREIGN_FRAME = /^ +at .*(node_modules|node:|\.seal\.config|\/(browser|config|plan|survey)\.cjs).*\n?/gm;
const ownFile = file => !/^\/|^\.|node_modules/.test(file) && fs.existsSync(root + file);

// The innermost line of the group's own that the error names.
function placeOf({ location, stack }) {
  const text = plain(`${location ? `${location.file}:${location.line}` : ''}\n${stack ?? ''}`);
  const places = text.matchAll(/(?:^|\(|at (?:async )?)([^\s(:][^\n(:]*\.[cm]?[jt]sx?):(\d+)/gm);
  return [...places].map(([, file, line]) => ({ file, line: Number(line) })).find(({ file }) => ownFile(file));
}

const excerpt = ({ file, line }) => fs.readFileSync(root + file, 'utf8').split('\n')
  .map((code, index) => `${index + 1 === line ? '>' : ' '} ${String(index + 1).padStart(4)} | ${code}`)
  .slice(Math.max(line - 6, 0), line + 2).join('\n');

class Outcome {
  declared = [];
  seconds = new Map();
  problems = [];
  attachments = [];
  output = '';

  constructor(name) {
    this.name = name;
    this.directory = path.join(process.env.SEAL_RESULTS, name);
  }

  // The first word in its log shows that this outcome is under way.
  say(text) {
    this.output += text;
    fs.mkdirSync(this.directory, { recursive: true });
    fs.appendFileSync(`${this.directory}/log.txt`, plain(text));
  }

  // An outcome that has only loaded gives its directory back: the next crash is not its own.
  leave() {
    this.output = '';
    fs.rmSync(this.directory, { recursive: true, force: true });
  }

  fail(test, error, prefix = '', output = '', location = undefined) {
    const message = plain(error.message ?? error.value ?? 'Error').trim();
    const [headline, ...rest] = message.split('\n');
    const compared = rest.filter(line => /^(Locator|Expected|Received)\b[^:]*: /.test(line));
    const place = placeOf(error) ?? placeOf({ location });
    const summary = [headline, ...compared].join('; ').replace(/\s+/g, ' ');
    const stack = plain(error.stack ?? '').replace(FOREIGN_FRAME, '');
    const detail = [place && excerpt(place), stack.includes(headline) ? stack : message, error.cause?.message, output];
    const reason = `${prefix}${summary}${place ? ` (${place.file}:${place.line})` : ''}`;
    this.problems.push({ test, failed: true, reason, detail: detail.filter(Boolean).join('\n\n') });
  }

  withhold(test, why) { this.problems.push({ test, failed: false, reason: `${test} ${why}`, detail: '' }); }

  attach({ attachments }) { this.attachments.push(...attachments); }

  note(title, test, result) {
    this.seconds.set(title, (this.seconds.get(title) ?? 0) + result.duration / 1000);
    this.attach(result);
    // A hook can rewrite the status, but the errors stay.
    const failed = ['failed', 'timedOut'].includes(result.status) || (result.status === 'passed' && result.errors.length);
    if (failed && (result.status === 'passed' || result.status !== test.expectedStatus)) {
      // After a timeout, the error that says where the test was waiting comes second.
      const errors = result.errors.length ? [...result.errors] : [{ message: result.status }];
      if (result.status === 'timedOut') errors.sort((a, b) => !placeOf(a) - !placeOf(b));
      for (const error of errors) this.fail(title, error, '', '', test.location);
    } else if (test.expectedStatus === 'failed') this.withhold(title, 'is expected to fail (test.fail)');
    else if (result.status !== 'passed') this.withhold(title, `was ${result.status}`);
    else this.noteSteps(title, result.steps);
  }

  noteSteps(title, steps) {
    for (const step of steps) {
      const skipped = step.category === 'test.step.skip' || step.annotations?.some(({ type }) => type === 'skip');
      const unfinished = step.duration < 0 && ['expect', 'step', 'test.step'].includes(step.category);
      const place = placeOf(step);
      const named = `"${step.title}"${place ? ` (${place.file}:${place.line})` : ''}`;
      if (skipped) this.withhold(title, `skipped the step ${named}`);
      else if (unfinished) this.withhold(title, `ended before ${named} did: an \`await\` is missing`);
      else this.noteSteps(title, step.steps);
    }
  }

  finish() {
    if (!this.problems.length) {
      if (!this.declared.length) this.withhold(this.name, 'has no test: none was collected');
      for (const title of this.declared.filter(title => !this.seconds.has(title)))
        this.withhold(title, 'did not run: runner_args or the projects of the config leave it out');
    }
    const problems = this.problems.sort((a, b) => b.failed - a.failed);
    const verdict = !problems.length ? '1' : problems[0].failed ? '0' : 'none';
    const entries = problems.map(({ failed, test, reason, detail }) =>
      `${failed ? 'FAILED' : 'NO VERDICT'} ${test}\n${reason}\n\n${detail}`.trim());
    this.say(process.env.SEAL_PLAYWRIGHT_NO_FFMPEG ? 'No video: the runner image has no ffmpeg.\n' : '');
    this.keepAttachments(verdict);
    this.write('log.txt', `${entries.join('\n\n') || `PASSED ${this.name}`}\n\nOutput:\n${this.output}`);
    this.write('junit.xml', this.junit());
    if (problems.length) this.write('reason.txt', `${problems[0].reason.replace(/\s+/g, ' ')}\n`);
    this.write('passed', verdict);
  }

  keepAttachments(verdict) {
    const video = process.env[verdict === '1' ? 'SEAL_VIDEO_ON_SUCCESS' : 'SEAL_VIDEO_ON_FAILURE'] === 'true';
    const taken = new Set(['log.txt', 'junit.xml', 'reason.txt', 'passed']);
    for (const { name, path: source, body } of this.attachments) {
      if ((name === 'video' && !video) || !(source ? fs.existsSync(source) : body)) continue;
      const { name: stem, ext } = path.parse(name.replace(/[^\w.-]+/g, '-').slice(-100));
      const ending = source ? path.extname(source) : ext;
      let file = stem + ending;
      for (let n = 2; taken.has(file) || fs.existsSync(`${this.directory}/${file}`); n++)
        file = `${stem}-${n}${ending}`;
      fs.writeFileSync(`${this.directory}/${file}`, source ? fs.readFileSync(source) : body);
    }
  }

  junit() {
    const tests = [...new Set([...this.seconds.keys(), ...this.problems.map(({ test }) => test)])];
    const worst = tests.map(test => this.problems.find(problem => problem.test === test));
    const cases = tests.map((test, index) => {
      const problem = worst[index];
      const tag = problem?.failed ? 'failure' : 'skipped';
      const body = problem ? `<${tag} message="${xml(problem.reason)}">${xml(problem.detail)}</${tag}>` : '';
      const time = (this.seconds.get(test) ?? 0).toFixed(3);
      return `<testcase classname="${this.name}" name="${xml(test)}" time="${time}">${body}</testcase>`;
    });
    const count = failed => worst.filter(problem => problem?.failed === failed).length;
    const counts = `tests="${tests.length}" failures="${count(true)}" skipped="${count(false)}"`;
    return `<testsuites><testsuite name="${this.name}" ${counts}>${cases.join('\n')}</testsuite></testsuites>\n`;
  }

  // Replaces the file whole, so that no reader sees half of it.
  write(name, text) {
    fs.writeFileSync(`${this.directory}/.draft`, plain(text));
    fs.renameSync(`${this.directory}/.draft`, `${this.directory}/${name}`);
  }
}

module.exports = { Outcome, markDone: () => fs.writeFileSync(`${process.env.SEAL_RESULTS}/done`, '') };
