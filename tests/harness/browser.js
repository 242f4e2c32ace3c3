// Debian's Chromium, driven as a reader would drive it.
import fs from 'node:fs';
import path from 'node:path';
import { chromium } from 'playwright-core';

const QUIET = [
  '--disable-gpu',
  '--disable-quic',
  '--no-first-run',
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-sync',
];

export const VIEWPORT = { width: 1400, height: 900 };

/** Starts the browser that CHROMIUM names, or else the `chromium` on PATH. */
export function launchBrowser() {
  const onPath = process.env.PATH.split(path.delimiter).map((dir) => path.join(dir, 'chromium'));
  const executablePath = process.env.CHROMIUM ?? onPath.find((file) => fs.existsSync(file));
  if (!executablePath) throw new Error('there is no chromium on PATH; `make setup` installs it');
  return chromium.launch({ executablePath, args: QUIET });
}
