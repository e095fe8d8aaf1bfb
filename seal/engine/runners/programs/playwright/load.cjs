// The last global set-up. It loads outcome by outcome, and hides from Playwright those that do not load.
const fs = require('fs');
const path = require('path');
const { literal } = require('./evidence.cjs');
const { TEST_FILE, loadFile } = require('./internals.cjs');
const { outcomes, isSupport } = require('./reporter.cjs');

module.exports = async config => {
  const loaded = [];
  for (const outcome of outcomes) {
    const files = fs.readdirSync(outcome.name, { recursive: true }).filter(file => TEST_FILE.test(file))
      .sort().map(file => path.resolve(outcome.name, file));
    for (const file of files) {
      outcome.say(`LOAD ${file}\n`);
      const { titles, errors } = await loadFile(file, config);
      outcome.declared.push(...titles);
      for (const error of errors) outcome.fail(file, error, 'Did not load: ');
    }
    await new Promise(setImmediate); // A promise that it left rejected ends the process now.
    outcome.leave();
    if (!outcome.problems.length) loaded.push(...files);
  }
  const allOthers = new RegExp(`^(?!(${loaded.map(literal).join('|')})$)`);
  for (const project of config.projects.filter(project => !isSupport(project, config)))
    project.testIgnore = [project.testIgnore, allOthers].flat();
  Object.assign(config, { maxFailures: 0, shard: null, forbidOnly: false });
};
