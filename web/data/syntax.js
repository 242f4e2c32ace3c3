// Source text as lines of coloured pieces. Prism only finds the pieces; it never writes markup.

import Prism from 'prismjs/components/prism-core.js';
import 'prismjs/components/prism-clike.js';
import 'prismjs/components/prism-csharp.js';
import 'prismjs/components/prism-fsharp.js';
import 'prismjs/components/prism-visual-basic.js';
import { printable } from './symbols.js';

Prism.manual = true;

/** @typedef {{text: string, kind: string}} Piece */

/** @type {Record<string, string>} */
const LANGUAGES = { cs: 'csharp', csx: 'csharp', fs: 'fsharp', fsx: 'fsharp', vb: 'vb' };

/** Prism's patterns backtrack, so generated code of such sizes stays plain. */
const LONGEST_FILE = 300_000;
const LONGEST_LINE = 1000;

/** @param {Piece[][]} lines @param {import('prismjs').TokenStream} tokens @param {string} kind */
function addTokens(lines, tokens, kind) {
  if (Array.isArray(tokens)) tokens.forEach((token) => addTokens(lines, token, kind));
  else if (typeof tokens !== 'string') addTokens(lines, tokens.content, tokens.type);
  else {
    tokens.split('\n').forEach((text, i) => {
      if (i > 0) lines.push([]);
      if (text)
        lines[lines.length - 1].push({ text: printable(text.replaceAll('\t', '    ')), kind });
    });
  }
}

/** @param {string} path @param {string} source @returns {Piece[][]} */
export function highlight(path, source) {
  const plain = source.split('\n');
  if (plain[plain.length - 1] === '') plain.pop();
  const text = plain.join('\n');
  const grammar = Prism.languages[LANGUAGES[path.slice(path.lastIndexOf('.') + 1).toLowerCase()]];
  const modest = text.length <= LONGEST_FILE && plain.every((line) => line.length <= LONGEST_LINE);
  /** @type {Piece[][]} */
  const lines = [[]];
  addTokens(lines, grammar && modest ? Prism.tokenize(text, grammar) : text, '');
  return lines;
}
