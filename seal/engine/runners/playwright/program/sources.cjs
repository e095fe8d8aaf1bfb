// A dev server or a bundler compiles a page's scripts, and so moves their lines.
// Only its source maps lead back, and they are gone by the time that anyone reads the results.
const { SourceMap } = require('module');

const POSITION = /(https?:\/\/[^\s()]+?):(\d+):(\d+)(?=\)?$)/gm;
const MOST_POSITIONS = 8;

// A function from a line and column of `script` to the position in its source, if there is one.
async function mappingOf(script) {
  const get = url => fetch(url, { signal: AbortSignal.timeout(5000), redirect: 'error' });
  const response = await get(script);
  if (!response.ok) return undefined;
  const link = [...(await response.text()).matchAll(/^\/\/# sourceMappingURL=(\S+)/gm)].pop();
  if (!link) return (line, column) => `${script}:${line}:${column}`;
  const url = new URL(link[1], script);
  const inline = url.protocol === 'data:';
  if (!inline && url.origin !== new URL(script).origin) return undefined;
  const map = new SourceMap(await (await get(url)).json());
  return (line, column) => {
    const { generatedLine, originalSource, originalLine, originalColumn } = map.findEntry(line - 1, column - 1);
    // For a line that it does not know, a map gives the last one before.
    if (!originalSource || generatedLine !== line - 1) return undefined;
    const source = new URL(originalSource.replace(/^[\w-]+:\/\/[^/]*/, ''), inline ? script : url);
    return `${source}:${originalLine + 1}:${originalColumn + 1}`;
  };
}

// Prints `[source] POSITION is POSITION` for the frames of `stack` that are on the application's host.
module.exports = async stack => {
  const host = new URL(process.env.SEAL_BASE_URL).hostname;
  const own = [...stack.matchAll(POSITION)]
    .filter(([, script]) => !script.includes('/node_modules/') && new URL(script).hostname === host);
  const mappings = new Map();
  for (const [position, script, line, column] of own.slice(0, MOST_POSITIONS)) {
    if (!mappings.has(script)) mappings.set(script, await mappingOf(script).catch(() => undefined));
    const source = mappings.get(script)?.(line, column);
    if (source) console.log(`[source] ${position} is ${source}`);
  }
};
