// The page beside speedscope, in one browser, on one large recording.
import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { launchBrowser, VIEWPORT } from '../tests/harness/browser.js';
import {
  clrlensPath,
  estimate,
  formatEstimate,
  interleave,
  manySamples,
  printHeading,
  printTable,
  root,
  stacks,
  succeed,
  sum,
  verdict,
} from './harness/index.js';

const OPEN_LIMIT_MS = 2000;
const ZOOM_LIMIT_MS = 100;

const recording = await manySamples({ samples: 1_000_000, stacks: 100_000 });
const beside = (name) => path.join(path.dirname(recording), name);
const written = await succeed([clrlensPath, 'view', recording, '-o', beside('page.html')]);

/**
 * speedscope's best case: its own format, with the samples of each stack already added up, and so
 * with neither their times nor their threads.
 */
function forSpeedscope(all) {
  const frames = new Map();
  const numberOf = (name) => frames.get(name) ?? frames.set(name, frames.size).get(name);
  const samples = all.map((stack) => stack.frames.map(numberOf));
  const weights = all.map((stack) => stack.weight);
  return JSON.stringify({
    $schema: 'https://www.speedscope.app/file-format-schema.json',
    shared: { frames: [...frames.keys()].map((name) => ({ name })) },
    profiles: [
      {
        type: 'sampled',
        name: 'many',
        unit: 'nanoseconds',
        startValue: 0,
        endValue: sum(all),
        samples,
        weights,
      },
    ],
  });
}

// speedscope's own command opens a file through such a script.
const json = Buffer.from(forSpeedscope(await stacks(recording)));
fs.writeFileSync(
  beside('many.js'),
  `speedscope.loadFileFromBase64("many.speedscope.json", "${json.toString('base64')}")`,
);
const speedscope = pathToFileURL(
  path.join(root, 'node_modules/speedscope/dist/release/index.html'),
);

const browser = await launchBrowser();

/** Resolves to the page's clock when the next frame has been drawn. */
const drawn = (page) =>
  page.evaluate(
    () =>
      new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now())))),
  );

/** Milliseconds from the start of navigation until `ready` holds and a frame is drawn. */
async function open(url, ready) {
  const page = await browser.newPage({ viewport: VIEWPORT });
  await page.goto(url, { waitUntil: 'commit' });
  while (!(await page.evaluate(ready))) await drawn(page);
  return { page, opening: await drawn(page) };
}

/** Milliseconds from the event that ends `act` until the next frame is drawn. */
async function respond(page, type, act) {
  await page.evaluate((name) => {
    globalThis.responded = new Promise((done) => {
      const time = (event) =>
        requestAnimationFrame(() => setTimeout(() => done(performance.now() - event.timeStamp)));
      addEventListener(name, time, { once: true });
    });
  }, type);
  const before = page.url();
  await act();
  const took = await page.evaluate(() => globalThis.responded);
  if (page.url() === before) throw new Error(`the ${type} changed nothing`);
  return took;
}

async function measurePage() {
  const { page, opening } = await open(
    `${pathToFileURL(beside('page.html'))}#view=flame`,
    () => document.querySelector('.flame canvas')?.style.width > '1',
  );
  const flame = await page.locator('.flame').boundingBox();
  const strip = await page.locator('.strip').boundingBox();
  const zoom = await respond(page, 'click', () => page.mouse.click(flame.x + 50, flame.y + 190));
  await page.mouse.move(strip.width * 0.1, strip.y + 30);
  await page.mouse.down();
  await page.mouse.move(strip.width * 0.9, strip.y + 30);
  const range = await respond(page, 'pointerup', () => page.mouse.up());
  const invert = await respond(page, 'keydown', () => page.keyboard.press('i'));
  await page.close();
  return { opening, zoom, range, invert };
}

async function measureSpeedscope() {
  const { page, opening } = await open(`${speedscope}#localProfilePath=${beside('many.js')}`, () =>
    document.title.startsWith('many'),
  );
  await page.close();
  return { opening };
}

const results = await interleave(
  { page: measurePage, speedscope: measureSpeedscope },
  { rounds: 7, budgetSeconds: 35 },
);
const version = browser.version();
await browser.close();

const of = (tool, what) => estimate(results[tool].map((round) => round[what]));
const shown = (tool, what) => formatEstimate(of(tool, what), ' ms', 0);
const megabytes = (name) => `${(fs.statSync(beside(name)).size / 1e6).toFixed(1)} MB`;
const openLimit = Math.min(OPEN_LIMIT_MS, of('speedscope', 'opening').median);
printHeading(
  'The page',
  `A million samples over 100,000 stacks, in headless Chromium ${version} without a GPU. ` +
    'speedscope is given only the total of each stack, in its own format. Each time ends when the next frame is drawn.',
);
printTable(
  ['', 'clrlens', 'speedscope', 'Target'],
  [
    [
      'Open',
      shown('page', 'opening'),
      shown('speedscope', 'opening'),
      `2 s, and no slower: ${verdict(of('page', 'opening'), openLimit)}`,
    ],
    ['Zoom', shown('page', 'zoom'), '', `100 ms: ${verdict(of('page', 'zoom'), ZOOM_LIMIT_MS)}`],
    ['Filter by a range', shown('page', 'range'), '', ''],
    ['Invert', shown('page', 'invert'), '', ''],
    ['Write the file', `${(written.seconds * 1000).toFixed(0)} ms`, '', ''],
    ['Size of the file', megabytes('page.html'), megabytes('many.js'), ''],
  ],
);
