import js from '@eslint/js';
import globals from 'globals';
import typescript from 'typescript-eslint';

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
    ...typescript.config({
        files: ['viewer/**/*.{ts,tsx}'],
        extends: [typescript.configs.strict],
        rules: {
            eqeqeq: 'error',
            '@typescript-eslint/explicit-function-return-type': [
                'error',
                { allowExpressions: true },
            ],
        },
    }),
    {
        // These pass functions to a page.
        files: ['tests/viewer/*.mjs', 'bench/viewer.bench.mjs', 'scripts/screenshots.mjs'],
        languageOptions: { globals: globals.browser },
    },
    {
        files: ['examples/duktape/*.js'],
        languageOptions: { ecmaVersion: 5, sourceType: 'script', globals: { print: 'readonly' } },
    },
];
