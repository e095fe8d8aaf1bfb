// Runs as root while the runner image is built, and fetches only what the base lacks.
//   framework PINNED OLDEST   finds or installs Playwright and a Chromium
//   packages                  finds or installs what the group's package.json names
// Either way the modules end up at $SEAL_RUNNER_HOME/node_modules.
const { execSync } = require('child_process');
const fs = require('fs');
const path = require('path');
const { createRequire } = require('module');

const [step, pinned, oldest] = process.argv.slice(1);
const home = process.env.SEAL_RUNNER_HOME;
const modules = `${home}/node_modules`;
// A cache or a log may quote an address with a password in it, so neither stays in the image.
const cache = fs.mkdtempSync(`${require('os').tmpdir()}/npm-`);
process.on('exit', () => fs.rmSync(cache, { recursive: true, force: true }));
const env = { ...process.env, npm_config_cache: cache, npm_config_omit_lockfile_registry_resolved: 'true' };
const run = (command, cwd) => execSync(command, { cwd, env, stdio: 'inherit' });
const json = file => fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, 'utf8').replace(/^\uFEFF/, '')) : {};
const versionIn = (directory, name) => json(`${directory}/${name}/package.json`).version;
const onPath = name => process.env.PATH.split(':').map(directory => `${directory}/${name}`).find(fs.existsSync);

// The pod's user must be able to reach what the base keeps in a home directory.
function link(target, name) {
  for (let directory = target; directory !== '/'; directory = path.dirname(directory))
    fs.chmodSync(directory, fs.statSync(directory).mode | 0o111);
  fs.rmSync(name, { recursive: true, force: true });
  fs.mkdirSync(path.dirname(name), { recursive: true });
  fs.symlinkSync(target, name);
}

function framework() {
  const global = [path.resolve(process.execPath, '../..'), process.env.NPM_CONFIG_PREFIX, '/usr/local', '/usr'];
  const places = [...module.paths, ...process.env.NODE_PATH.split(':'), ...global.map(p => `${p}/lib/node_modules`)];
  const recent = version => version?.localeCompare(oldest, 'en', { numeric: true }) >= 0;
  const found = places.find(place => recent(versionIn(place, '@playwright/test')));
  if (found) link(fs.realpathSync(found), modules);
  else {
    console.log(`The base image has no @playwright/test ${oldest} or later. Installing ${pinned}.`);
    run(`npm install --prefix ${home}/framework --no-audit --no-fund @playwright/test@${pinned}`);
    link(`${home}/framework/node_modules`, modules);
  }
  const homes = ['/root', ...(fs.existsSync('/home') ? fs.readdirSync('/home').map(user => `/home/${user}`) : [])];
  const browsers = homes.map(directory => `${directory}/.cache/ms-playwright`).find(fs.existsSync);
  if (browsers) link(browsers, `${home}/browsers`);
  const { registry } = createRequire(folderOf('playwright-core') + '/')('playwright-core/lib/coreBundle').registry;
  const builds = ['chromium-headless-shell', 'chromium'];
  const own = builds.some(name => fs.existsSync(registry.findExecutable(name).executablePath()));
  if (!own && ![...builds, 'chromium-browser', 'google-chrome'].some(onPath))
    run(`node ${modules}/@playwright/test/cli.js install --with-deps --only-shell chromium`);
}

// The framework's three packages, each a dependency of the one before.
const FRAMEWORK = ['@playwright/test', 'playwright', 'playwright-core'];
const folderOf = name => FRAMEWORK.slice(1, FRAMEWORK.indexOf(name) + 1).reduce(
  (folder, next) => path.dirname(createRequire(`${folder}/`).resolve(`${next}/package.json`)),
  fs.realpathSync(`${modules}/@playwright/test`));

function packages() {
  const group = `${home}/group`;
  const has = file => fs.existsSync(`${group}/${file}`);
  const { dependencies, devDependencies } = json(`${group}/package.json`);
  const locked = json(`${group}/package-lock.json`).packages;
  // Playwright is the image's, and it reads TypeScript without the compiler or any types.
  const wanted = Object.entries({ ...dependencies, ...devDependencies })
    .filter(([name]) => ![...FRAMEWORK, 'typescript'].includes(name) && !name.startsWith('@types/'));
  const satisfies = (version, range) =>
    createRequire(fs.realpathSync(onPath('npm')))('semver').satisfies(version, range);
  const held = ([name, range]) => versionIn(modules, name)
    && (!onPath('npm') || satisfies(versionIn(modules, name), locked?.[`node_modules/${name}`]?.version ?? range));
  if (wanted.every(held)) return;
  const verb = has('package-lock.json') || has('npm-shrinkwrap.json') ? 'ci' : 'install';
  run(has('pnpm-lock.yaml') ? 'npx --yes pnpm@10 install --prod=false --frozen-lockfile --config.node-linker=hoisted'
    : `npm ${verb} --include=dev --no-audit --no-fund`, group);
  // Playwright refuses to be loaded twice.
  for (const name of FRAMEWORK) link(folderOf(name), `${group}/node_modules/${name}`);
  link(`${group}/node_modules`, modules);
}

({ framework, packages })[step]();
