// Runs a kubeconfig's credential plugin. client-node's runner starts one for each request and cannot prompt.
import { spawn } from 'node:child_process';
import { writeSync } from 'node:fs';
import { isatty } from 'node:tty';
import * as z from 'zod';
import { codeOf, messageOf } from '@/lib/errors';
import type { ExecEntry } from './kubeconfig-file';

const execCredential = z.object({
  status: z
    .object({
      token: z.string().nullish(),
      clientCertificateData: z.string().nullish(),
      clientKeyData: z.string().nullish(),
      expirationTimestamp: z.string().nullish(),
    })
    .refine((status) => status.token || (status.clientCertificateData && status.clientKeyData)),
});

export type ExecStatus = z.infer<typeof execCredential>['status'];
export type ExecOutcome = { readonly status: ExecStatus } | { readonly failure: string };

/** Long enough for a person to sign in through a browser. */
const TIMEOUT_MS = 300_000;
/** A plugin that is still running this long after it wrote something is taken to be prompting. */
const PROMPT_MS = 750;
const MAX_OUTPUT = 1 << 20;
/** What each plugin said when it last failed. Saying it again, however slowly, is no prompt. */
const lastComplaints = new Map<string, string>();

function readCredential(command: string, output: string): ExecOutcome {
  try {
    return execCredential.parse(JSON.parse(output));
  } catch {
    return { failure: `the credential plugin ${command} did not print an ExecCredential with a token or certificate` };
  }
}

/** What the plugin writes to standard error is shown if it prompts, and becomes part of its failure. */
export function runExecPlugin(exec: ExecEntry, cluster: object): Promise<ExecOutcome> {
  const { command } = exec;
  const interactive = exec.interactiveMode !== 'Never' && isatty(0);
  if (exec.interactiveMode === 'Always' && !interactive) {
    return Promise.resolve({ failure: `the credential plugin ${command} needs a terminal, and there is none` });
  }
  const spec = { interactive, cluster: exec.provideClusterInfo ? cluster : undefined };
  const child = spawn(command, exec.args ?? [], {
    env: {
      ...process.env,
      ...Object.fromEntries((exec.env ?? []).map(({ name, value }) => [name, value])),
      KUBERNETES_EXEC_INFO: JSON.stringify({ apiVersion: exec.apiVersion, kind: 'ExecCredential', spec }),
    },
    stdio: [interactive ? 'inherit' : 'ignore', 'pipe', 'pipe'],
  });
  let output = '';
  let said = '';
  let shown = 0;
  let prompt: NodeJS.Timeout | undefined;
  child.stdout?.setEncoding('utf8').on('data', (chunk: string) => {
    output = (output + chunk).slice(-MAX_OUTPUT);
  });
  child.stderr?.setEncoding('utf8').on('data', (chunk: string) => {
    said = (said + chunk).slice(0, MAX_OUTPUT);
    prompt ??= setTimeout(() => {
      if (!lastComplaints.get(command)?.startsWith(said)) writeSync(2, said.slice(shown));
      shown = said.length;
      prompt = undefined;
    }, PROMPT_MS);
  });
  return new Promise((resolve) => {
    const finish = (outcome: ExecOutcome) => {
      clearTimeout(prompt);
      clearTimeout(deadline);
      resolve(outcome);
    };
    const fail = (problem: string) => finish({ failure: `the credential plugin ${command} ${problem}` });
    const deadline = setTimeout(() => {
      child.kill('SIGKILL');
      fail('did not finish within 5 minutes');
    }, TIMEOUT_MS);
    child.on('error', (error) => {
      const hint = exec.installHint ? `. ${exec.installHint.trim()}` : '';
      fail(codeOf(error) === 'ENOENT' ? `is not installed${hint}` : `could not be started: ${messageOf(error)}`);
    });
    child.on('close', (code, signal) => {
      const lastWords = said.trim().slice(-500).replace(/\s+/g, ' ');
      lastComplaints.set(command, code === 0 ? '' : said);
      if (code === 0) finish(readCredential(command, output));
      else fail(`ended with ${signal ?? `status ${code}`}${lastWords && `: ${lastWords}`}`);
    });
  });
}
