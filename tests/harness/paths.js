// Where things are, and scratch space that goes away with the test.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = path.resolve(fileURLToPath(import.meta.url), '../../..');

/** The product under test. `make test BUILD=dir` chooses another build of it. */
export const buildDir = path.resolve(root, process.env.CLRLENS_TEST_BUILD ?? 'build');
export const clrlensPath = path.join(buildDir, 'clrlens');
export const agentPath = path.join(buildDir, 'libclrlens.so');

const scratchDirs = [];

/** A new empty directory, removed when this process exits unless KEEP=1 is set. */
export function scratch() {
  const dir = fs.mkdtempSync(path.join(os.tmpdir(), 'clrlens-test-'));
  scratchDirs.push(dir);
  return dir;
}

process.on('exit', () => {
  for (const dir of scratchDirs) {
    if (process.env.KEEP) console.error(`kept ${dir}`);
    else fs.rmSync(dir, { recursive: true, force: true, maxRetries: 3 });
  }
});
