// The man page, in roff.

const escape = (text) =>
  text
    .replaceAll('\\', '\\e')
    .replaceAll('-', '\\-')
    .replaceAll("'", '\\(aq')
    .replace(/^\./, '\\&.');
const bold = (text) => `\\fB${escape(text)}\\fR`;
const item = (term, help) => `.TP\n${term}\n${escape(help)}`;
const entry = ({ name, help }) => item(bold(name), help);

const option = ({ names, value, help }) =>
  item(names.map(bold).join(', ') + (value ? ` \\fI${escape(value)}\\fR` : ''), help);

const command = ({ name, usage, help, options, lists }) => [
  `.SS clrlens ${name} ${escape(usage)}`,
  `${escape(help)}.`,
  ...options.map(option),
  ...lists.flatMap(({ title, entries }) => [
    '.PP',
    `${title}:`,
    '.RS',
    ...entries.map(entry),
    '.RE',
  ]),
];

const STATUSES = [
  { name: '0', help: 'Success' },
  { name: '1', help: 'Failure' },
  { name: '2', help: 'Wrong usage' },
  { name: '3', help: 'diff found more growth than --fail-above allows' },
];

const EXAMPLES = [
  { name: 'clrlens run -- dotnet app.dll', help: 'Record a program into profile.clrlens' },
  { name: 'clrlens view profile.clrlens', help: 'Open that recording as a page' },
  { name: 'clrlens attach 4121 --mode timeline', help: 'See why a running service waits' },
];

export const manPage = ({ version, description, commands }) =>
  [
    `.TH CLRLENS 1 "" "${version}"`,
    '.nh',
    '.ad l',
    '.SH NAME',
    `clrlens \\- ${escape(description)}`,
    '.SH SYNOPSIS',
    ...commands.map(({ name, usage }) => `${bold(`clrlens ${name}`)} ${escape(usage)}\n.br`),
    bold('clrlens --version'),
    '.SH COMMANDS',
    ...commands.flatMap(command),
    '.SH EXIT STATUS',
    `${bold('run')} exits as its program did. The other commands exit with:`,
    ...STATUSES.map(entry),
    '.SH EXAMPLES',
    ...EXAMPLES.map(entry),
    '',
  ].join('\n');
