// Runs commands. A command is an array: the executable, then its arguments. Each gets a process
// group of its own, which is killed when it times out or when this process exits.
import { spawn } from 'node:child_process';
import { EventEmitter, once } from 'node:events';

const DEFAULT_TIMEOUT_MS = 180_000;
const unfinished = new Set();

process.prependListener('exit', () => unfinished.forEach((each) => each.killGroup('SIGKILL')));
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => process.exit(1));

/** A command that was started and may still be running. */
class Started {
  #child;
  #changes = new EventEmitter();
  #chunks = { stdout: [], stderr: [] };
  #linesSeen = { stdout: 0, stderr: 0 };
  #began = performance.now();
  #ending;
  #closed = false;
  #timeout;

  constructor(command, { env, cwd, timeout = DEFAULT_TIMEOUT_MS }) {
    this.command = command.map(String);
    this.#timeout = timeout;
    this.#child = spawn(this.command[0], this.command.slice(1), {
      cwd,
      env: { ...process.env, ...env },
      detached: true,
    });
    this.pid = this.#child.pid;
    unfinished.add(this);
    this.#listen();
  }

  #listen() {
    const child = this.#child;
    const on = (source, event, update) =>
      source.on(event, (...values) => {
        update(...values);
        this.#changes.emit('change');
      });
    on(child.stdout, 'data', (chunk) => this.#chunks.stdout.push(chunk));
    on(child.stderr, 'data', (chunk) => this.#chunks.stderr.push(chunk));
    on(child, 'error', (error) => this.#chunks.stderr.push(Buffer.from(error.message)));
    on(child, 'exit', (status, signal) => {
      this.#ending = { status, signal, seconds: (performance.now() - this.#began) / 1000 };
    });
    on(child, 'close', () => {
      this.#closed = true;
      this.#ending ??= { status: 127, signal: null, seconds: 0 };
      unfinished.delete(this);
    });
    // A command may exit without reading its input.
    child.stdin.on('error', () => {});
    // Only a pending wait keeps Node alive, so a failed test cannot hang on what it left running.
    for (const handle of [child, child.stdin, child.stdout, child.stderr]) handle.unref();
  }

  async #until(what, condition) {
    const expiry = new AbortController();
    const timer = setTimeout(() => expiry.abort(), this.#timeout);
    try {
      for (;;) {
        const value = condition();
        if (value) return value;
        if (this.#closed) throw new Error('it ended');
        await once(this.#changes, 'change', { signal: expiry.signal });
      }
    } catch (error) {
      this.killGroup('SIGKILL');
      const why = expiry.signal.aborted ? `${this.#timeout} ms passed` : error.message;
      throw new Error(`waited for ${what}, but ${why}: ${describeResult(this.#result())}`);
    } finally {
      clearTimeout(timer);
    }
  }

  #text(stream) {
    return Buffer.concat(this.#chunks[stream]).toString();
  }

  #result() {
    return { command: this.command, ...this.#ending, stdout: this.stdout, stderr: this.stderr };
  }

  get stdout() {
    return this.#text('stdout');
  }

  get stdoutBytes() {
    return Buffer.concat(this.#chunks.stdout);
  }

  get stderr() {
    return this.#text('stderr');
  }

  get running() {
    return !this.#ending;
  }

  /** Waits for the next whole line that matches, after the last one matched. Returns the match. */
  waitForLine(pattern, stream = 'stdout') {
    return this.#until(`a line like ${pattern}`, () => {
      const lines = this.#text(stream).split('\n').slice(0, -1);
      while (this.#linesSeen[stream] < lines.length) {
        const match = lines[this.#linesSeen[stream]++].match(pattern);
        if (match) return match;
      }
      return null;
    });
  }

  /** Writes one line to its stdin. */
  send(line = '') {
    this.#child.stdin.write(`${line}\n`);
  }

  closeInput(lastInput) {
    this.#child.stdin.end(lastInput);
  }

  /** Signals the command alone. */
  kill(signal = 'SIGTERM') {
    this.#child.kill(signal);
  }

  /** Signals the command and what it started, as a terminal does on Ctrl-C. */
  killGroup(signal) {
    if (this.#closed || !this.pid) return;
    try {
      process.kill(-this.pid, signal);
    } catch (error) {
      if (error.code !== 'ESRCH') throw error;
    }
  }

  /** Waits for its end and all its output: `{status, signal, seconds, stdout, stderr}`. */
  wait() {
    return this.#until('the end of its output', () => this.#closed && this.#result());
  }

  /** As `wait`, but not held up by children that keep its output open. */
  waitForExit() {
    return this.#until('its exit', () => this.#ending && this.#result());
  }

  /** Kills it and what it started, and waits. */
  stop() {
    this.killGroup('SIGKILL');
    return this.wait();
  }
}

/** The command, how it ended and the end of its output, for an assertion's message. */
export function describeResult({ command, status, signal, stdout, stderr }) {
  const ending = signal ?? status ?? 'still running';
  return `${command.join(' ')} (${ending})\n${stdout.slice(-3000)}${stderr.slice(-3000)}`;
}

/** Starts a command with its stdin open. Options: `env` (added to ours), `cwd`, `timeout` in ms. */
export function start(command, options = {}) {
  return new Started(command, options);
}

/** Runs a command to its end, whatever that is. Options: those of `start`, and `input`. */
export function run(command, options = {}) {
  const started = start(command, options);
  started.closeInput(options.input);
  return started.wait();
}

/** As `run`, but throws unless the command exits with 0. */
export async function succeed(command, options) {
  const result = await run(command, options);
  if (result.status !== 0) throw new Error(`failed: ${describeResult(result)}`);
  return result;
}

/** Polls until `condition` gives, or resolves to, something truthy, and returns that. */
export async function eventually(what, condition, timeout = 60_000) {
  const deadline = performance.now() + timeout;
  for (;;) {
    const value = await condition();
    if (value) return value;
    if (performance.now() > deadline) throw new Error(`waited ${timeout} ms for ${what}`);
    await new Promise((resolve) => setTimeout(resolve, 50));
  }
}

/** Wraps a function so that it runs once, for tests that share one recording. */
export function shared(produce) {
  let result;
  return () => (result ??= produce());
}
