// Runs a `playwright` group from a copy of its directory.
//   run.cjs [PLAYWRIGHT_ARG...] -- EPIC/OUTCOME...          prints the events that runners/events.py reads
//   run.cjs --seal-debug EPIC/OUTCOME [PLAYWRIGHT_ARG...]   shows Playwright's own output instead
const { spawn } = require('child_process');
const fs = require('fs');
const path = require('path');
const { emit, failure } = require('./outcome.cjs');
const { CLI, literal } = require('./names.cjs');

const args = process.argv.slice(2);
const debugging = args[0] === '--seal-debug';
const split = args.lastIndexOf('--');
const names = debugging ? [args[1]] : args.slice(split + 1);
// No later flag undoes these.
const overridden = (arg, index) => /^(-x|--ignore-snapshots|--shuffle(=.*)?)$/.test(arg)
  || (args[index - 1] === '--shuffle' && !arg.startsWith('-'));
// Of two equal flags the later wins, so Seal's follow the group's.
const options = debugging ? [`^${literal(path.resolve(args[1]))}/`, ...args.slice(2)] : [
  ...args.slice(0, split).filter((arg, index) => !overridden(arg, index)),
  '--workers=1', '--max-failures=0', '--shard=1/1', '--pass-with-no-tests', '--update-snapshots=none',
  `--reporter=${__dirname}/reporter.cjs`];
const loadOptions = args.filter((arg, index) => arg.startsWith('--tsconfig') || args[index - 1] === '--tsconfig');

// A link, because ES modules do not look in NODE_PATH.
const modules = (process.env.NODE_PATH ?? '').split(path.delimiter)
  .find(directory => fs.existsSync(`${directory}/@playwright/test`));
if (modules && !fs.existsSync('node_modules')) fs.symlinkSync(modules, 'node_modules');

// Paths in a config count from its directory, so Seal's config goes beside the group's, in the same module system.
function writeConfig() {
  const own = ['ts', 'js', 'mts', 'mjs', 'cts', 'cjs'].map(end => `./playwright.config.${end}`).find(fs.existsSync);
  const typeModule = fs.existsSync('package.json') && /"type"\s*:\s*"module"/.test(fs.readFileSync('package.json'));
  const esm = own && (own.includes('config.m') || (typeModule && !own.includes('config.c')));
  const adapt = JSON.stringify(`${__dirname}/config.cjs`);
  const file = esm ? '.seal.config.mjs' : '.seal.config.cjs';
  fs.writeFileSync(file, esm
    ? `import adapt from ${adapt}; import * as own from '${own}'; export default adapt(own);`
    : `module.exports = require(${adapt})(${own ? `require('${own}')` : '{}'});`);
  return file;
}

const command = [CLI, 'test', ...options, `--config=${writeConfig()}`];
const playwright = spawn(process.execPath, command, {
  stdio: debugging ? 'inherit' : ['ignore', 'inherit', 'pipe'],
  env: {
    ...process.env, PLAYWRIGHT_SKIP_VALIDATE_HOST_REQUIREMENTS: '1',
    SEAL_PLAYWRIGHT_OUTCOMES: debugging ? '' : names.join(' '), SEAL_PLAYWRIGHT_LOAD_OPTIONS: JSON.stringify(loadOptions),
  },
});
// The terminal interrupts Playwright too, which then ends in its own time.
if (debugging) process.on('SIGINT', () => {});

let complaint = '';
playwright.stderr?.on('data', chunk => { complaint = (complaint + chunk).slice(-20000); });
function end(status) {
  if (!debugging) {
    const message = complaint.match(/^(\w*Error|error): .*/m)?.[0] ?? 'Playwright ended before any test';
    const problem = failure('playwright', { message, stack: complaint }, "The group's config or runner_args failed: ");
    emit('exit', { problems: [problem] });
  }
  process.stdout.write(complaint, () => process.exit(status ?? 1));
}
// A server that Playwright left running holds its stderr open.
playwright.on('close', end).on('exit', status => setTimeout(end, 200, status));
