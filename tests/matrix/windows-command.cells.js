// clrlens.exe under Wine: starting programs, attaching to them, and reading recordings.
import { clrlensExe } from '../harness/wine.js';

export default {
  'windows-command': {
    tests: ['windows', 'matrix/windows-command', 'matrix/windows-reports'],
    prepare: () => clrlensExe().then(() => ({})),
  },
};
