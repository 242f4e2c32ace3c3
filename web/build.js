// build.js OUT: bundles the page, up to where its data begins, as the bytes of a C array.

import { build } from 'esbuild';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { fileURLToPath } from 'node:url';

/** The libraries in the bundle. Their licences travel with every page. */
const LIBRARIES = ['preact', 'prismjs'];

const here = (name) => fileURLToPath(new URL(name, import.meta.url));

async function bundle(entry) {
  const { outputFiles } = await build({
    entryPoints: [here(entry)],
    bundle: true,
    minify: true,
    write: false,
    format: 'iife',
    target: 'es2022',
    legalComments: 'none',
  });
  return outputFiles[0].text;
}

const allowed = (text) => `'sha256-${createHash('sha256').update(text).digest('base64')}'`;
const licenceOf = (name) =>
  `${name}\n\n${fs.readFileSync(here(`../node_modules/${name}/LICENSE`), 'utf8')}`;

const [script, style] = await Promise.all([bundle('main.jsx'), bundle('styles/index.css')]);
if (script.includes('<!--'))
  throw new Error('"<!--" in the script would change where HTML ends it');

// Only this script and this style may run, and nothing may be fetched.
const policy = `default-src 'none'; script-src ${allowed(script)}; style-src ${allowed(style)}; img-src data:; base-uri 'none'; form-action 'none'`;

const opening = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>clrlens</title>
<link rel="icon" href="data:,">
<!-- This page includes:\n\n${LIBRARIES.map(licenceOf).join('\n')}-->
<style>${style}</style>
<script>${script}</script>
</head>
<body>
<div id="page"><p class="empty">Opening… This page needs JavaScript.</p></div>
<script id="data" type="application/octet-stream">`;

fs.writeFileSync(
  process.argv[2],
  `${Buffer.from(opening)
    .join(',')
    .replace(/(?:\d+,){32}/g, '$&\n')}\n`,
);
