// Completions for bash, zsh and fish.

const LIST_PROCESSES = "clrlens ps 2>/dev/null | awk '$1 ~ /^[0-9]+$/ { print $1 }'";

const namesOf = (entries = []) => entries.map(({ name }) => name).join(' ');
const quote = (text) => `'${text.replaceAll("'", "'\\''")}'`;
const lines = (...parts) => `${parts.flat(Infinity).filter(Boolean).join('\n')}\n`;

function bashValues({ name, options }) {
  return options
    .filter(({ value }) => value)
    .map(({ names, choices, isFile }) => {
      const action = isFile ? 'compopt -o default' : `words=${quote(namesOf(choices))}`;
      return `    ${names.map((each) => `${name}:${each}`).join(' | ')}) ${action} ;;`;
    });
}

function bashOperands({ name, options, choices, takesCommand, takesPid, takesFiles }) {
  const actions = [
    choices && `[[ $COMP_CWORD -eq 2 ]] && words=${quote(namesOf(choices))}`,
    takesCommand && 'kind=-c',
    takesPid && `words=$(${LIST_PROCESSES})`,
    takesFiles && 'kind=-f',
  ];
  return [
    `    ${name}:*)`,
    `        flags=${quote([...options.flatMap(({ names }) => names), '--help'].join(' '))}`,
    actions.filter(Boolean).map((action) => `        ${action}`),
    '        ;;',
  ];
}

export const bash = ({ commands }) =>
  lines(
    `_clrlens() {
    local word=$2 previous=$3 words= flags= kind= i
    # Bash splits --mode=cpu into three words.
    [[ $previous == = ]] && previous=\${COMP_WORDS[COMP_CWORD - 2]}
    for ((i = 2; i < COMP_CWORD - 1; i++)); do
        # The arguments of the program to be recorded.
        [[ \${COMP_WORDS[i]} == -- ]] && compopt -o default && return
    done
    case $((COMP_CWORD > 1)):\${COMP_WORDS[1]} in
    0:* | 1:help) words=${quote(namesOf(commands))} flags='--help --version' ;;
    *) case \${COMP_WORDS[1]}:$previous in`,
    commands.map(bashValues),
    commands.map(bashOperands),
    `    esac ;;
    esac
    [[ $word == -* ]] && words=$flags kind=
    [[ $kind ]] && compopt -o filenames
    mapfile -t COMPREPLY < <(compgen $kind -W "$words" -- "$word")
}
complete -F _clrlens clrlens`,
  );

const zshEscape = (text) => text.replace(/[\\[\]:]/g, '\\$&');

function zshOption({ names, value, help, choices, isFile }) {
  const action = isFile ? '_files' : choices ? `(${namesOf(choices)})` : ' ';
  return names.map((name) => {
    const takes = value && name.startsWith('--') ? '=' : '';
    return `*${name}${takes}[${zshEscape(help)}]${value && `:${zshEscape(value)}:${action}`}`;
  });
}

function zshCommand({ name, options, choices, takesCommand, takesPid, takesFiles }) {
  const specifications = [
    ...options.flatMap(zshOption),
    choices && `1: : _alternative "choices:choice:(${namesOf(choices)})" files:recording:_files`,
    takesCommand && '(-)*:::command:_normal',
    takesPid && '1:process:_clrlens_processes',
    takesFiles && '*:recording:_files',
  ].filter(Boolean);
  return `${name}) _arguments -S \\\n    ${specifications.map(quote).join(' \\\n    ')} ;;`;
}

export const zsh = ({ commands }) =>
  lines(
    `#compdef clrlens

_clrlens_processes() {
    compadd "$@" -- $(${LIST_PROCESSES})
}

if ((CURRENT == 2)) || [[ $words[2] == help ]]; then
    local -a subcommands=(`,
    commands.map(({ name, help }) => `        ${quote(`${name}:${help}`)}`),
    `    )
    _describe command subcommands
    return
fi
shift words
((CURRENT--))
case $words[1] in`,
    commands.map(zshCommand),
    'esac',
  );

function fishCommand({ name, help, options, choices, takesCommand, takesPid, takesFiles }) {
  const complete = `complete -c clrlens -n '__clrlens_is ${name}'`;
  const option = (o) => {
    const names = o.names.map((each) => each.replace(/^--/, '-l ').replace(/^-(\w)$/, '-s $1'));
    const value = o.isFile ? '-rF' : o.choices ? `-xa ${quote(namesOf(o.choices))}` : '-x';
    return `${complete} ${names.join(' ')} ${o.value && value} -d ${quote(o.help)}`;
  };
  return [
    `complete -c clrlens -n '__fish_use_subcommand; or __clrlens_is help' -a ${name} -d ${quote(help)}`,
    options.map(option),
    choices?.map((each) => `${complete} -a ${each.name} -d ${quote(each.help)}`),
    takesCommand && `complete -c clrlens -n '__clrlens_is_program' -a '(__clrlens_program)'`,
    takesPid && `${complete} -a ${quote(`(${LIST_PROCESSES})`)}`,
    takesFiles && `${complete} -F`,
  ];
}

export const fish = ({ commands }) =>
  lines(
    `function __clrlens_is
    set -l words (commandline -opc)
    test "$words[2]" = $argv[1]; and not __clrlens_is_program
end

function __clrlens_is_program
    contains -- -- (commandline -opc)
end

function __clrlens_program
    set -l words (commandline -opc) (commandline -ct)
    complete -C (string join ' ' -- $words[(math (contains -i -- -- $words) + 1)..])
end

complete -c clrlens -f`,
    commands.map(fishCommand),
  );
