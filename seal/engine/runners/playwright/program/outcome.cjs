// Telling Seal what became of each outcome.
const fs = require('fs');
const path = require('path');
const { stripVTControlCharacters } = require('util');

const root = `${process.cwd()}/`;
const plain = text => stripVTControlCharacters(text).replaceAll(`file://${root}`, '').replaceAll(root, '');
const FOREIGN_FRAME = /^ +at .*(node_modules|node:|\.seal\.config|\/(browser|config|plan|survey)\.cjs).*\n?/gm;
const ownFile = file => !/^\/|^\.|node_modules/.test(file) && fs.existsSync(root + file);

const PIECE = 4000;
const TOO_MANY_BYTES = 64 * 1024 * 1024 + 1;

function emit(event, fields) {
  const text = Buffer.from(JSON.stringify({ event, at: Date.now() / 1000, ...fields }));
  for (let end = PIECE; end < text.length + PIECE;) {
    const opening = Buffer.from(`\n\x1eseal${end < text.length ? '+' : '.'}`);
    const piece = Buffer.concat([opening, text.subarray(end - PIECE, end), Buffer.from('\n')]);
    try {
      fs.writeSync(process.env.SEAL_PLAYWRIGHT_SURVEY ? 3 : 1, piece);
      end += PIECE;
    } catch (error) {
      if (error.code !== 'EAGAIN') throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    }
  }
}

// The innermost line of the group's own that the error names.
function placeOf({ location, stack }) {
  const text = plain(`${location ? `${location.file}:${location.line}` : ''}\n${stack ?? ''}`);
  const places = text.matchAll(/(?:^|\(|at (?:async )?)([^\s(:][^\n(:]*\.[cm]?[jt]sx?):(\d+)/gm);
  return [...places].map(([, file, line]) => ({ file, line: Number(line) })).find(({ file }) => ownFile(file));
}

const excerpt = ({ file, line }) => fs.readFileSync(root + file, 'utf8').split('\n')
  .map((code, index) => `${index + 1 === line ? '>' : ' '} ${String(index + 1).padStart(4)} | ${code}`)
  .slice(Math.max(line - 6, 0), line + 2).join('\n');

function failure(test, error, prefix = '', output = '', location = undefined) {
  const message = plain(error.message ?? error.value ?? 'Error').trim();
  const [headline, ...rest] = message.split('\n');
  const compared = rest.filter(line => /^(Locator|Expected|Received)\b[^:]*: /.test(line));
  const place = placeOf(error) ?? placeOf({ location });
  const summary = [headline, ...compared].join('; ').replace(/\s+/g, ' ');
  const stack = plain(error.stack ?? '').replace(FOREIGN_FRAME, '');
  const detail = [place && excerpt(place), stack.includes(headline) ? stack : message, error.cause?.message, output];
  const reason = `${prefix}${summary}${place ? ` (${place.file}:${place.line})` : ''}`;
  return { test, failed: true, reason, detail: plain(detail.filter(Boolean).join('\n\n')) };
}

class Outcome {
  declared = [];
  seconds = {};
  problems = [];
  attachments = [];

  constructor(name) { this.name = name; }

  emit(event, fields) { emit(event, { outcome: this.name, ...fields }); }

  say(text) { this.emit('log', { text: plain(text) }); }

  fail(...args) { this.problems.push(failure(...args)); }

  withhold(test, why) { this.problems.push({ test, failed: false, reason: `${test} ${why}`, detail: '' }); }

  attach({ attachments }) { this.attachments.push(...attachments); }

  note(title, test, result) {
    this.seconds[title] = (this.seconds[title] ?? 0) + result.duration / 1000;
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
      for (const title of this.declared.filter(title => !(title in this.seconds)))
        this.withhold(title, 'did not run: runner_args or the projects of the config leave it out');
    }
    if (process.env.SEAL_PLAYWRIGHT_NO_FFMPEG) this.say('No video: the runner image has no ffmpeg.\n');
    const video = process.env[this.problems.length ? 'SEAL_VIDEO_ON_FAILURE' : 'SEAL_VIDEO_ON_SUCCESS'] === 'true';
    const attachments = this.attachments
      .filter(({ name, path: source, body }) => (name !== 'video' || video) && (source ? fs.existsSync(source) : body))
      .map(({ name, path: source, body }) => [source ? name.replace(/\.\w*$/, '') + path.extname(source) : name,
        (source ? fs.readFileSync(source) : body).subarray(0, TOO_MANY_BYTES).toString('base64')]);
    this.emit('end', { seconds: this.seconds, problems: this.problems, attachments });
  }
}

module.exports = { Outcome, emit, failure };
