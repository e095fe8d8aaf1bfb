// Turns the group's own config into the one that runs. Playwright loads this in each of its processes.
const fs = require('fs');
const path = require('path');
const { fromPlaywright } = require('./internals.cjs');

const recording = Boolean(process.env.SEAL_PLAYWRIGHT_OUTCOMES);
const EVERYTHING = {
  testDir: '.', testMatch: '**/*.@(spec|test).?(c|m)[jt]s?(x)', testIgnore: [], grep: /.*/, grepInvert: [],
};

// Where Playwright has not downloaded a program, it gets one from PATH, also for a launch() in a helper.
function provide(name, ...standIns) {
  const executable = fromPlaywright('playwright-core/lib/coreBundle').registry.registry.findExecutable(name);
  const directories = process.env.PATH.split(path.delimiter);
  const onPath = standIns.flatMap(program => directories.map(directory => path.resolve(directory, program)));
  const found = [executable.executablePath(), ...onPath].find(fs.existsSync);
  if (found) executable.executablePath = executable.executablePathOrDie = () => found;
  executable._validateHostRequirements = async () => {};
  return found;
}
const chromium = provide('chromium', 'chromium', 'chromium-browser', 'google-chrome');
provide('chromium-headless-shell', 'chromium-headless-shell', chromium ?? 'chromium');
const ffmpeg = provide('ffmpeg', 'ffmpeg');

// What the page complains of is often the cause of the failed assertion.
fromPlaywright('playwright-core')._instrumentation.addListener({
  runAfterCreateBrowserContext: async context => {
    context.on('weberror', thrown => console.log(`[page] ${thrown.error().stack || thrown.error()}`));
    context.on('console', message => {
      const { url, lineNumber } = message.location();
      if (message.type() === 'error' && !url.endsWith('/favicon.ico'))
        console.log(`[page] ${message.text()} (${url}${lineNumber ? `:${lineNumber + 1}` : ''})`);
    });
  },
});

function evidenceOptions({ trace }) {
  const wanted = when => process.env[`SEAL_VIDEO_ON_${when}`] === 'true';
  const video = wanted('SUCCESS') ? 'on' : wanted('FAILURE') ? 'retain-on-failure' : 'off';
  if (video !== 'off' && !ffmpeg) process.env.SEAL_PLAYWRIGHT_NO_FFMPEG = '1';
  return {
    headless: true, screenshot: 'only-on-failure',
    // Every passing test pays for the recording too: hence few frames, and none in the trace.
    video: { mode: ffmpeg ? video : 'off', fps: 10 },
    trace: trace === 'off' ? trace : { mode: 'retain-on-failure', screenshots: false },
  };
}

module.exports = exported => {
  const own = exported.default ?? exported;
  const declared = (own.projects?.length ? own.projects : [{}])
    .map(project => ({ ...project, use: { ...own.use, ...project.use } }));
  const supportNames = declared.flatMap(project => [...(project.dependencies ?? []), project.teardown ?? []].flat());
  const support = declared.filter(project => supportNames.includes(project.name));
  const others = declared.filter(project => !support.includes(project));
  const browserOf = ({ use }) => use.browserName ?? use.defaultBrowserType ?? 'chromium';
  const onChromium = others.filter(project => browserOf(project) === 'chromium');
  const testing = onChromium.length ? onChromium : others.slice(0, 1);
  // Several projects may share the tests out among themselves. A lone one runs them all.
  const adapted = project => support.includes(project) ? { testDir: own.testDir, ...project }
    : testing.length > 1 ? { ...EVERYTHING, ...project } : { ...project, ...EVERYTHING };
  const projects = declared.filter(project => support.includes(project) || testing.includes(project)).map(project => {
    const { channel, ...use } = project.use;
    const ours = { baseURL: process.env.SEAL_BASE_URL, browserName: 'chromium', reuseContext: false };
    return {
      ...adapted(project), retries: 0, workers: undefined, webServer: undefined, respectGitIgnore: false,
      use: { ...use, ...ours, ...(recording && evidenceOptions(use)) },
    };
  });
  return {
    ...own, projects, use: {}, webServer: undefined, reporter: 'list', workers: 1, retries: 0, shard: undefined,
    testDir: '.', forbidOnly: false, globalTimeout: 0,
    globalSetup: [own.globalSetup ?? [], recording ? `${__dirname}/load.cjs` : []].flat(),
  };
};
