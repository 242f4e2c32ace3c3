// generate.js CLRLENS SHARE: writes the man page and the shell completions into a share/ folder.
import fs from 'node:fs';
import path from 'node:path';
import { bash, fish, zsh } from './completions.js';
import { readHelp } from './help.js';
import { manPage } from './man-page.js';

const FILES = {
  'man/man1/clrlens.1': manPage,
  'bash-completion/completions/clrlens': bash,
  'zsh/site-functions/_clrlens': zsh,
  'fish/vendor_completions.d/clrlens.fish': fish,
};

const [executable, share] = process.argv.slice(2);
const help = readHelp(path.resolve(executable));
for (const [name, write] of Object.entries(FILES)) {
  const file = path.join(share, name);
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, write(help));
}
