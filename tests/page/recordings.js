// The recordings that the page's tests share, each as `{file, page}`.
import fs from 'node:fs';
import path from 'node:path';
import {
  clrlensPath,
  nativeProgram,
  program,
  record,
  scratch,
  shared,
  start,
  succeed,
} from '../harness/index.js';

export async function withPage(file) {
  const page = `${file}.html`;
  await succeed([clrlensPath, 'view', file, '-o', page]);
  return { file, page };
}

/** Records these steps of tests/programs/page.cs. */
export async function recorded(flags, ...steps) {
  return withPage((await record(program('page', ...steps), flags)).file);
}

export const cpu = shared(() => recorded([], 'early', 'late', 'sort', 'hostile'));

/** See tests/programs/page_recording.c. */
export const madeUp = shared(async () => {
  const writer = start([await nativeProgram('page_recording')]);
  await writer.wait();
  const file = path.join(scratch(), 'made up é.clrlens');
  fs.writeFileSync(file, writer.stdoutBytes);
  return withPage(file);
});
