import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { it } from 'node:test';
import { clrlens, eventually, scratch } from '../harness/index.js';
import { madeUp } from './recordings.js';

const NO_DESKTOP = { BROWSER: '', DISPLAY: '', WAYLAND_DISPLAY: '' };

async function copyOfRecording() {
  const file = path.join(scratch(), 'a b é.clrlens');
  fs.copyFileSync((await madeUp()).file, file);
  return file;
}

export function testCommand() {
  it('opens the page beside the recording in BROWSER, unless -o names it', async () => {
    const file = await copyOfRecording();
    const cwd = path.dirname(file);
    const [browser, opened] = [path.join(cwd, 'browser'), path.join(cwd, 'opened')];
    fs.writeFileSync(browser, '#!/bin/sh\nprintf %s "$1" >>opening && cp opening opened\n', {
      mode: 0o755,
    });
    const options = { cwd, env: { BROWSER: browser } };
    assert.equal((await clrlens(['view', file, '-o', 'named.html'], options)).status, 0);
    assert.equal((await clrlens(['view', path.basename(file)], options)).status, 0);
    const address = await eventually(
      'the browser',
      () => fs.existsSync(opened) && fs.readFileSync(opened, 'utf8'),
    );
    assert.equal(address, fs.realpathSync(`${file}.html`));
    assert.deepEqual(fs.readFileSync(address), fs.readFileSync(path.join(cwd, 'named.html')));
  });

  it('says where the page is when there is no browser to open it in', async () => {
    const file = await copyOfRecording();
    for (const env of [NO_DESKTOP, { BROWSER: path.join(scratch(), 'missing') }]) {
      const { status, stderr } = await clrlens(['view', file], { env });
      assert.equal(status, 0);
      assert.ok(stderr.includes(`wrote ${file}.html; open it in a browser`), stderr);
    }
  });

  it('refuses what it cannot read or must not write, and says why', async () => {
    const file = await copyOfRecording();
    const original = fs.readFileSync(file);
    const cases = [
      [[], 2, /one recording/],
      [[`${file}.missing`], 1, /No such file/],
      [[(await madeUp()).page, '-o', `${file}.html`], 1, /not a .*recording/],
      [[file, '-o', path.join(scratch(), 'missing/page.html')], 1, /cannot write .*page\.html/],
      [[file, '-o', file], 2, /the recording itself/],
      [[(await madeUp()).file, '-o', file], 1, /which is a recording/],
    ];
    for (const [args, expected, message] of cases) {
      const { status, stderr } = await clrlens(['view', ...args], { env: NO_DESKTOP });
      assert.equal(status, expected, stderr);
      assert.match(stderr, message);
    }
    assert.deepEqual(fs.readFileSync(file), original);
    assert.deepEqual(fs.readdirSync(path.dirname(file)), [path.basename(file)]);
  });
}
