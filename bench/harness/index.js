// Everything a benchmark needs, in one import: the test harness, and the parts below.
export * from '../../tests/harness/index.js';
export * from './compiler.js';
export * from './many-samples.js';
export * from './markdown.js';
export * from './rounds.js';
export * from './server.js';
export * from './statistics.js';
export * from './tools.js';
