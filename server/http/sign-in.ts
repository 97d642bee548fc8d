import * as z from 'zod';
import { HindsightError } from '@/lib/errors';
import type { SessionInfo } from '@/lib/operations/access';
import { formatTime } from '@/lib/time';
import type { Credential } from '../access/model';
import { type Caller, localSecret, ownerCredential, tokenCredential } from './callers';
import { localPath, readJson } from './input';
import type { Reception } from './reception';
import { describeFailure, jsonReply, redirect } from './replies';
import { sameSecret } from './secrets';

/** Handlers by method and path, such as `GET /auth/session`. */
export type Routes = Record<string, (request: Request, url: URL) => Promise<Response>>;

const pastedToken = z.object({ token: z.string().trim().min(1), cluster: z.string().trim().optional() });

export const signInPage = (query: Record<string, string>): string => `/sign-in?${new URLSearchParams(query)}`;

/** For routes that a browser navigates to, where a page explains a failure better than JSON does. */
export const toSignInPage = (error: unknown): Response =>
  redirect(signInPage({ error: describeFailure(error).message }));

/** Returns the cookies of a new session. */
export async function signIn(reception: Reception, headers: Headers, user: string, credential: Credential) {
  const { sealed, expires } = await reception.sessions.begin(user, credential);
  const cookies = reception.cookie.write(headers, sealed, expires);
  const rights = { caller: async () => ({ name: user, groups: [] }) };
  await reception.options.audit.record({ operation: 'sign-in', credential, rights });
  return cookies;
}

function describeSession({ settings, options }: Reception, caller: Caller | undefined): SessionInfo {
  const { credential, session } = caller ?? {};
  return {
    mode: settings.offline ? 'offline' : settings.auth,
    demo: options.state.demo,
    user: session?.user ?? (credential?.kind === 'user' ? credential.name : null),
    canSignOut: session !== undefined,
    expires: session ? formatTime(session.expires) : null,
  };
}

export const sessionRoutes = (reception: Reception): Routes => ({
  async 'GET /auth/session'({ headers }) {
    reception.site.checkOwnPage(headers);
    return jsonReply(JSON.stringify(describeSession(reception, await reception.caller(headers))));
  },

  async 'POST /auth/sign-out'({ headers }) {
    reception.site.checkOwnPage(headers);
    const session = (await reception.caller(headers))?.session;
    if (session) {
      await reception.sessions.end(session);
      const rights = { caller: async () => ({ name: session.user, groups: [] }) };
      await reception.options.audit.record({ operation: 'sign-out', credential: session.credential, rights });
    }
    return jsonReply('{}', reception.cookie.clear(headers));
  },
});

export const localRoutes = (reception: Reception): Routes => ({
  'GET /auth/local': ({ headers }, { searchParams }) =>
    reception
      .audited('sign-in', async () => {
        if (!sameSecret(searchParams.get('secret'), localSecret(reception.options.ownerToken))) {
          const message = 'This address is not the one that "hindsight serve" printed. Copy the whole of that one.';
          throw new HindsightError('unauthenticated', message);
        }
        const cookies = await signIn(reception, headers, 'owner', ownerCredential(reception.settings.offline));
        return redirect(localPath(searchParams.get('next')), cookies);
      })
      .catch(toSignInPage),
});

export const tokenRoutes = (reception: Reception): Routes => ({
  async 'POST /auth/token'(request) {
    const { headers } = request;
    const credential = await reception.audited('sign-in', async () => {
      reception.site.checkOwnPage(headers);
      const { data } = pastedToken.safeParse(await readJson(request, reception.settings.maxBodyBytes));
      if (!data) throw new HindsightError('invalid', 'Send the token as JSON: {"token": "...", "cluster": "..."}.');
      const pasted = tokenCredential(data.token.replace(/^bearer +/i, ''), data.cluster || undefined);
      await reception.limits.admit(pasted, headers);
      return pasted;
    });
    const { user } = await reception.callAs(credential, headers)('whoami', {}, request.signal);
    return jsonReply(JSON.stringify({ user }), await signIn(reception, headers, user, credential));
  },
});
