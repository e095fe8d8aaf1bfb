// Decides whose fault each problem is, and when an outcome is over.
const { Outcome, emit } = require('./outcome.cjs');
const { fileOf, names, outcomeOf, titleOf } = require('./names.cjs');

const outcomes = names.map(name => new Outcome(name));
const isSupport = ({ name }, config) =>
  config.projects.some(other => other.dependencies.includes(name) || other.teardown === name);

module.exports = class {
  static outcomes = outcomes;
  static isSupport = isSupport;
  owners = new Map();
  pending = [...outcomes];
  early = '';

  onBegin(config, suite) {
    for (const test of suite.allTests().filter(test => !isSupport(test.parent.project(), config)))
      this.owners.set(test, outcomes.find(({ name }) => name === outcomeOf(fileOf(test))));
  }

  // An outcome is over only once the next has begun: its worker may have fixtures to tear down, and that counts.
  onTestBegin(test) {
    // Playwright does not wait for that worker before it reports a skipped test.
    if (!this.owners.has(test) || test.expectedStatus === 'skipped') return;
    this.current = this.owners.get(test);
    const busy = new Set([...this.owners].filter(([other]) => !other.results.length).map(([, owner]) => owner));
    this.finish(this.pending.slice(0, this.pending.indexOf(this.current)).filter(outcome => !busy.has(outcome)));
    this.current.emit('begin');
    this.current.say(`RUN ${titleOf(test)}\n`);
  }

  onStdOut(chunk) {
    if (this.pending.includes(this.current)) this.current.say(String(chunk));
    else this.early += chunk;
  }

  onStdErr(chunk) { this.onStdOut(chunk); }

  onTestEnd(test, result) {
    test.retries = 0; // A `describe` may have asked for some.
    if (this.owners.has(test)) return this.owners.get(test).note(titleOf(test), test, result);
    if (result.status === test.expectedStatus) return;
    for (const error of result.errors) this.onError(error);
    this.blamed().forEach(outcome => outcome.attach(result));
  }

  onError(error) {
    const prefix = this.current ? 'Outside a test: ' : "The group's set-up failed: ";
    for (const outcome of this.blamed()) outcome.fail('playwright', error, prefix, this.early);
  }

  onEnd() {
    for (const [test, owner] of this.owners)
      if (!test.results.length && !owner.problems.length) owner.withhold(titleOf(test), 'did not run');
    this.finish(this.pending);
    emit('done');
    process.exit(0);
  }

  blamed() { return this.current ? [this.current] : this.pending; }

  finish(over) {
    this.pending = this.pending.filter(outcome => !over.includes(outcome));
    for (const outcome of over) outcome.finish();
  }

  printsToStdio() { return true; }
};
