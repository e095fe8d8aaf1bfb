// The last global set-up. It keeps from Playwright the outcomes that do not load, and lets neighbours share a worker.
const { outside } = require('./names.cjs');
const { outcomes, isSupport } = require('./reporter.cjs');
const Survey = require('./survey.cjs');

// One error stops all of Playwright, so this goes on until the outcomes that are left load together.
function testsThatLoad(configFile) {
  for (let left = outcomes; left.length; left = left.filter(({ problems }) => !problems.length)) {
    const { tests, errors } = Survey.of(left.map(({ name }) => name), configFile);
    if (!errors.length) return tests;
    const placed = errors.filter(({ outcome }) => outcome);
    for (const { outcome: name, error } of placed.length ? placed : errors)
      for (const outcome of left.filter(outcome => !name || outcome.name === name))
        outcome.fail(outcome.name, error, 'Did not load: ');
  }
  return [];
}

// Within a project Playwright sorts by file, and then gathers the tests that can share a worker.
const keepsOrder = tests =>
  tests.slice(1).every((test, index) => test.place > tests[index].place && test.turn > tests[index].turn);

module.exports = async config => {
  const tests = testsThatLoad(config.configFile);
  const copies = config.projects.filter(project => !isSupport(project, config));
  const each = copies.length / outcomes.length;
  // Every copy of a project would start a worker and a browser, so one takes as many outcomes as it keeps in order.
  let open;
  outcomes.forEach((outcome, rank) => {
    const own = tests.filter(test => test.outcome === outcome.name);
    outcome.declared = [...new Set(own.map(({ title }) => title))];
    copies.slice(rank * each, (rank + 1) * each).forEach((copy, project) => {
      const taken = own.filter(test => test.project === project);
      const ignored = copy.testIgnore.slice(0, -1);
      copy.testIgnore = [outside([])];
      if (!taken.length) return;
      if (open?.project !== project || !keepsOrder([...open.tests, ...taken])) open = { project, copy, tests: [], names: [] };
      open.tests.push(...taken);
      open.names.push(outcome.name);
      open.copy.testIgnore = [...ignored, outside(open.names)];
    });
  });
};
