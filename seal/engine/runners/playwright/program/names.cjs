// How the program's parts name outcomes, files and tests, in whichever process they run.
const path = require('path');

const root = process.cwd();
const literal = file => file.replace(/\W/g, '\\$&'); // As part of a regular expression.
const fileOf = test => test.titlePath()[2];

module.exports = {
  CLI: 'node_modules/@playwright/test/cli.js',
  SCRATCH: path.join(root, '.seal'),
  TEST_FILE: /\.(spec|test)\.[cm]?[jt]sx?$/,
  names: process.env.SEAL_PLAYWRIGHT_OUTCOMES?.split(' ').filter(Boolean) ?? [],
  literal,
  fileOf,
  titleOf: test => test.titlePath().slice(2).join(' › '),
  outcomeOf: file => path.relative(root, path.resolve(file)).split('/').slice(0, 2).join('/'),
  // Matches each file that is in none of these outcomes.
  outside: names => new RegExp(names.length ? `^(?!${literal(root)}/(${names.map(literal).join('|')})/)` : '^'),
};
