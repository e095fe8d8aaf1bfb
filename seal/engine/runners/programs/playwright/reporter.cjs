// Decides whose fault each problem is, and when an outcome is over.
const path = require('path');
const { Outcome, markDone } = require('./evidence.cjs');
const { arrange, fileOf, forbidRetries, shareWorker } = require('./internals.cjs');

const root = process.cwd();
const outcomes = process.env.SEAL_PLAYWRIGHT_OUTCOMES.split(' ').map(name => new Outcome(name));
const rankOfFile = file => outcomes.findIndex(({ name }) => file.startsWith(path.join(root, name, '/')));
const titleOf = test => test.titlePath().slice(2).join(' › ');
const isSupport = ({ name }, config) =>
  config.projects.some(other => other.dependencies.includes(name) || other.teardown === name);

module.exports = class {
  static outcomes = outcomes;
  static isSupport = isSupport;
  queue = [];
  pending = [...outcomes];
  early = '';

  async preprocess({ config, suite }) {
    suite.allTests().forEach(forbidRetries);
    arrange(config, suite.suites.filter(project => !isSupport(project.project(), config)), rankOfFile);
  }

  onBegin(config, suite) {
    this.queue = suite.allTests().filter(test => !isSupport(test.parent.project(), config));
  }

  onTestBegin(test) {
    if (!this.queue.includes(test)) return;
    this.current = outcomes[rankOfFile(fileOf(test))];
    this.finishUpTo(this.pending.indexOf(this.current));
    this.current.say(`RUN ${titleOf(test)}\n`);
  }

  onStdOut(chunk) {
    if (this.pending.includes(this.current)) this.current.say(String(chunk));
    else this.early += chunk;
  }

  onStdErr(chunk) { this.onStdOut(chunk); }

  onTestEnd(test, result) {
    const index = this.queue.indexOf(test);
    if (index < 0) {
      if (result.status === test.expectedStatus) return;
      for (const error of result.errors) this.onError(error);
      return this.blamed().forEach(outcome => outcome.attach(result));
    }
    this.current.note(titleOf(test), test, result);
    // A worker that is about to stop has yet to tear down its fixtures, and that counts.
    const next = this.queue[index + 1];
    if (shareWorker(test, next)) this.finishUpTo(this.pending.indexOf(outcomes[rankOfFile(fileOf(next))]));
  }

  onError(error) {
    const prefix = this.current ? 'Outside a test: ' : "The group's set-up failed: ";
    for (const outcome of this.blamed()) outcome.fail('playwright', error, prefix, this.early);
  }

  onEnd() {
    this.finishUpTo(this.pending.length);
    markDone();
  }

  blamed() { return this.current ? this.pending.slice(0, 1) : this.pending; }

  finishUpTo(count) { for (const outcome of this.pending.splice(0, count)) outcome.finish(); }

  printsToStdio() { return true; }
};
