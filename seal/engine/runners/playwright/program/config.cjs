// Turns the group's own config into the one that runs. Playwright loads this in each of its processes.
const fs = require('fs');
const { evidenceOptions, fromTest } = require('./browser.cjs');
const { names, outside } = require('./names.cjs');
const survey = require('./survey.cjs');

const recording = names.length > 0;
const EVERYTHING = {
  testDir: '.', testMatch: '**/*.@(spec|test).?(c|m)[jt]s?(x)', testIgnore: [], grep: /.*/, grepInvert: [],
  default: true,
};

// `.only` would leave out other outcomes' tests. On an extended `test` it is still there, and the survey refuses it.
if (recording) {
  const { test } = fromTest('@playwright/test');
  for (const declare of [test, test.fail, test.describe, test.describe.serial, test.describe.parallel])
    declare.only = declare;
}

// A config that came from another layout names directories that the tree does not have.
const present = directory => directory && fs.existsSync(directory) ? directory : undefined;

function supporting(project, own) {
  const testDir = present(project.testDir) ?? (project.testMatch ? '.' : present(own.testDir));
  const lost = !testDir && (project.testDir ?? own.testDir);
  return { ...project, testDir: testDir ?? '.', ...(lost && { testMatch: [] }) };
}

// Several projects may share the tests out among themselves. A lone one runs them all.
const sharing = project => ({ ...EVERYTHING, ...project, testDir: present(project.testDir) ?? '.' });
const alone = project => ({ ...project, ...EVERYTHING });

function settled(project) {
  const { channel, ...use } = project.use;
  const ours = { baseURL: process.env.SEAL_BASE_URL, browserName: 'chromium', reuseContext: false };
  return {
    ...project, retries: 0, workers: undefined, webServer: undefined, respectGitIgnore: false,
    fullyParallel: false, ignoreSnapshots: false, use: { ...use, ...ours, ...(recording && evidenceOptions(use)) },
  };
}

// Playwright keeps to the order of projects that wait for the same ones, so each outcome gets copies of its own.
function inOrder(testing) {
  const dependencies = [...new Set(testing.flatMap(project => project.dependencies ?? []))];
  return names.flatMap(name => testing.map(project =>
    ({ ...project, dependencies, testIgnore: [project.testIgnore, outside([name])].flat() })));
}

module.exports = exported => {
  const own = exported.default ?? exported;
  const declared = (own.projects?.length ? own.projects : [{}])
    .map(project => ({ ...project, use: { ...own.use, ...project.use } }));
  const supportNames = declared.flatMap(project => [...(project.dependencies ?? []), project.teardown ?? []].flat());
  const others = declared.filter(project => !supportNames.includes(project.name));
  const browserOf = ({ use }) => use.browserName ?? use.defaultBrowserType ?? 'chromium';
  const onChromium = others.filter(project => browserOf(project) === 'chromium');
  const testing = (onChromium.length > 1 ? onChromium.map(sharing) : [alone(onChromium[0] ?? others[0])]).map(settled);
  const support = declared.filter(project => !others.includes(project)).map(p => settled(supporting(p, own)));
  const config = {
    ...own, use: {}, webServer: undefined, reporter: 'list', workers: 1, retries: 0, shard: undefined, testDir: '.',
    forbidOnly: false, globalTimeout: 0, captureGitInfo: { commit: false, diff: false },
  };
  if (!recording) return { ...config, projects: [...support, ...testing] };
  if (survey.underWay) return { ...config, ...survey.config(testing, project => settled(alone(project))) };
  const globalSetup = [own.globalSetup ?? [], `${__dirname}/plan.cjs`].flat();
  return { ...config, globalSetup, projects: [...support, ...inOrder(testing)] };
};
