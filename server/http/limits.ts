import { hash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import { RateLimiterMemory, RateLimiterRes } from 'rate-limiter-flexible';
import type { Credential } from '../access/model';
import { RateLimited } from './replies';

/** The far end of the socket. The listener writes it over whatever was sent. */
export const PEER_HEADER = 'hindsight-peer';

const WINDOW_SECONDS = 10;
/** Each unknown token costs its cluster a request, so these are limited far below a caller's own requests. */
const FAILED_SIGN_INS = 30;
/** A peer that is no proxy can claim any address, so it has a limit of its own, with room for a proxy's many users. */
const FAILED_SIGN_INS_OF_PEER = 300;

/** The last entry is the one that the nearest proxy, or else Next, wrote. */
const addressOf = (headers: Headers) => headers.get('x-forwarded-for')?.split(',').at(-1)?.trim() ?? '';

const failureLimits = (headers: Headers) => [
  { key: `address ${addressOf(headers)}`, most: FAILED_SIGN_INS },
  { key: `peer ${headers.get(PEER_HEADER)}`, most: FAILED_SIGN_INS_OF_PEER },
];

const secondsLeft = (state: RateLimiterRes) => Math.max(1, Math.ceil(state.msBeforeNext / 1000));

export function callerKey(credential: Credential, headers: Headers): string {
  if (credential.kind === 'token') return hash('sha256', credential.token);
  return `${credential.kind} ${credential.kind === 'user' ? credential.name : addressOf(headers)}`;
}

export class Limits {
  private readonly requests: RateLimiterMemory;
  private readonly failures = new RateLimiterMemory({ points: FAILED_SIGN_INS, duration: WINDOW_SECONDS });
  private readonly accepted = new LRUCache<string, true>({ max: 10_000 });

  constructor(requestsInWindow: number) {
    this.requests = new RateLimiterMemory({ points: requestsInWindow, duration: WINDOW_SECONDS });
  }

  /** Counts a request. A token that has worked before is not held back by others' failures from the same address. */
  async admit(credential: Credential, headers: Headers): Promise<void> {
    const key = callerKey(credential, headers);
    if (credential.kind === 'token' && !this.accepted.has(key)) await this.checkFailures(headers);
    await this.requests.consume(key).catch((state: unknown) => {
      throw state instanceof RateLimiterRes ? new RateLimited('requests', secondsLeft(state)) : state;
    });
  }

  noteAccepted(credential: Credential, headers: Headers): void {
    if (credential.kind === 'token') this.accepted.set(callerKey(credential, headers), true);
  }

  async noteFailure(headers: Headers): Promise<void> {
    for (const { key } of failureLimits(headers)) await this.failures.penalty(key);
  }

  private async checkFailures(headers: Headers): Promise<void> {
    for (const { key, most } of failureLimits(headers)) {
      const state = await this.failures.get(key);
      if (state && state.consumedPoints >= most) throw new RateLimited('failed sign-ins', secondsLeft(state));
    }
  }
}
