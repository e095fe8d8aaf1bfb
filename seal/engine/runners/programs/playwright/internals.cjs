// Playwright's public interface can neither isolate a file that does not load nor fix the order of tests.
// This file and config.cjs hold all that Seal uses beyond it: run tests/browser when raising the pinned version.
const fs = require('fs');
const { createRequire } = require('module');

const fromTest = createRequire(fs.realpathSync('node_modules/@playwright/test/package.json'));
const fromPlaywright = createRequire(fromTest.resolve('playwright/package.json'));
const TEST_FILE = /\.(spec|test)\.[cm]?[jt]sx?$/;

const internalOf = config =>
  config[Object.getOwnPropertySymbols(config).find(s => s.description === 'configInternalSymbol')];

// Loads a file into Playwright's cache, with each check that would otherwise stop the whole group.
async function loadFile(file, config) {
  const { testLoader, poolBuilder, cc } = fromPlaywright('playwright/lib/common');
  const errors = [];
  const suite = await testLoader.loadTestFile(file, internalOf(config), errors);
  poolBuilder.PoolBuilder.createForLoader().buildPools(suite, errors);
  const titles = new Set();
  for (const test of suite.allTests()) {
    const title = test.titlePath().join(' › ');
    if (titles.has(title)) errors.push({ message: `Duplicate test title "${test.title}"`, location: test.location });
    titles.add(title);
    for (let node = test; node; node = node.parent) node._only = false;
  }
  for (const imported of [...cc.dependenciesForTestFile(file)].filter(name => TEST_FILE.test(name))) {
    errors.push({ message: `It imports the test file ${imported}`, location: { file, line: 1 } });
    delete require.cache[imported];
  }
  return { titles, errors };
}

// Playwright would go project by project, and gather the tests that can share a worker.
function arrange(config, projects, rankOfFile) {
  internalOf(config).configCLIOverrides.shuffle = undefined;
  if (!projects.length) return;
  const files = projects.flatMap(project => project._entries.splice(0));
  files.sort((a, b) => rankOfFile(a._requireFile) - rankOfFile(b._requireFile));
  const last = projects.at(-1);
  last._entries = files;
  last._fullProject.deps = [...new Set(projects.flatMap(project => project._fullProject.deps))];
  let previous, worker = 0;
  for (const test of last.allTests()) {
    if (test._workerHash !== previous) worker++;
    previous = test._workerHash;
    test._workerHash += `-${worker}`;
  }
}

module.exports = {
  TEST_FILE, fromPlaywright, loadFile, arrange,
  forbidRetries: test => Object.assign(test, { retries: 0, _retries: [] }),
  fileOf: test => test._requireFile,
  shareWorker: (a, b) => a._workerHash === b?._workerHash,
};
