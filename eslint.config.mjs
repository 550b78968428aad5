import js from '@eslint/js';
import globals from 'globals';

export default [
    { ignores: ['build/'] },
    js.configs.recommended,
    {
        files: ['**/*.mjs'],
        languageOptions: { ecmaVersion: 2022, globals: globals.nodeBuiltin },
        rules: {
            eqeqeq: 'error',
            'no-control-regex': 'off', // tests look for a terminal's escape sequences
            'no-regex-spaces': 'off', // and for aligned columns
            'no-var': 'error',
            'prefer-const': 'error',
        },
    },
    {
        files: ['examples/duktape/*.js'],
        languageOptions: { ecmaVersion: 5, sourceType: 'script', globals: { print: 'readonly' } },
    },
];
