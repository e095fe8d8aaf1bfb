// Finds a browser, and gathers evidence from it. Only the evidence needs more than Playwright's public
// interface, and a version that lacks what it needs leaves less of it.
const fs = require('fs');
const path = require('path');
const { createRequire } = require('module');

const fromTest = createRequire(fs.realpathSync('node_modules/@playwright/test/package.json'));
const fromPlaywright = createRequire(fromTest.resolve('playwright/package.json'));
const { chromium } = fromPlaywright('playwright-core');

const onPath = program => process.env.PATH.split(path.delimiter).map(directory => path.resolve(directory, program));

// Where Playwright has not downloaded a browser it gets one from PATH, also for a launch() in a helper.
for (const [method, position] of [['launch', 0], ['launchPersistentContext', 1]]) {
  const launch = chromium[method].bind(chromium);
  chromium[method] = (...args) => launch(...args).catch(error => {
    const executablePath = [...onPath('chromium-headless-shell'), chromium.executablePath(),
      ...['chromium', 'chromium-browser', 'google-chrome'].flatMap(onPath)].find(fs.existsSync);
    if (!executablePath) throw error;
    args[position] = { ...args[position], executablePath };
    return launch(...args);
  });
}

function ifSupported(gather) {
  try { return gather(); } catch { return undefined; }
}

const ffmpeg = ifSupported(() => {
  const executable = fromPlaywright('playwright-core/lib/coreBundle').registry.registry.findExecutable('ffmpeg');
  const found = [executable.executablePath(), ...onPath('ffmpeg')].find(fs.existsSync);
  if (found) executable.executablePath = executable.executablePathOrDie = () => found;
  return found;
});

// What the page complains of is often the cause of the failed assertion.
ifSupported(() => fromPlaywright('playwright-core')._instrumentation.addListener({
  runAfterCreateBrowserContext: async context => ifSupported(() => {
    context.on('weberror', thrown => console.log(`[page] ${thrown.error().stack || thrown.error()}`));
    context.on('weberror', thrown => require('./sources.cjs')(thrown.error().stack ?? '').catch(() => {}));
    context.on('console', message => {
      const { url, lineNumber } = message.location();
      if (message.type() === 'error' && !url.endsWith('/favicon.ico'))
        console.log(`[page] ${message.text()} (${url}${lineNumber ? `:${lineNumber + 1}` : ''})`);
    });
  }),
}));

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

module.exports = { fromTest, evidenceOptions };
