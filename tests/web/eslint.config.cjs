// SPDX-License-Identifier: GPL-3.0-or-later
const css = require('@eslint/css').default;
const js = require('@eslint/js');

const rules = {
	...js.configs.recommended.rules,
	eqeqeq: 'error',
	'no-shadow': 'error',
	'no-var': 'error',
	'one-var': ['error', { initialized: 'never' }],
	'prefer-const': 'error',
	// tsc knows the browser's names better.
	'no-undef': 'off',
	// A name from the target must never be parsed.
	'no-eval': 'error',
	'no-restricted-properties': [
		'error',
		...['innerHTML', 'outerHTML', 'insertAdjacentHTML'].map(property => ({ property })),
	],
};

module.exports = [
	{ files: ['**/*.js', '**/*.cjs'], rules },
	{
		files: ['**/*.css'],
		language: 'css/css',
		plugins: { css },
		rules: {
			...css.configs.recommended.rules,
			'css/no-invalid-properties': ['error', { allowUnknownVariables: true }],
			'css/use-baseline': [
				'error',
				{ available: 'newly', allowProperties: ['user-select'] },
			],
		},
	},
];
