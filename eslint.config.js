import js from '@eslint/js';
import globals from 'globals';

export default [
  { ignores: ['build/'] },
  js.configs.recommended,
  { rules: { eqeqeq: ['error', 'smart'], 'no-var': 'error', 'prefer-const': 'error' } },
  { ignores: ['web/**', '!web/build.js'], languageOptions: { globals: globals.node } },
  // Tests and benchmarks of the page hand functions to the browser.
  { files: ['{web,tests,bench}/**/*.{js,jsx}'], languageOptions: { globals: globals.browser } },
  {
    files: ['web/**/*.jsx'],
    languageOptions: { parserOptions: { ecmaFeatures: { jsx: true } } },
    // This rule does not see that <Component /> uses a name.
    rules: { 'no-unused-vars': ['error', { varsIgnorePattern: '^[A-Z][a-z]' }] },
  },
];
