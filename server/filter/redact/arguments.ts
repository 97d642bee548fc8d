import type { Json } from '@/lib/json';
import type { Hide } from './detectors';
import { isHarmless, isSecretSetting } from './names';

/** Short flags that take a password, by program. Elsewhere `-p` is a port. */
const SHORT_FLAGS: readonly (readonly [RegExp, string])[] = [
  [/(?:^|\/)(?:redis|valkey)-cli$/, '-a'],
  [/(?:^|\/)(?:sshpass|mongo(?:sh|dump|restore)?|login)$/, '-p'],
  [/(?:^|\/)sqlcmd$/, '-P'],
];
const MYSQL = /(?:^|\/)(?:mysql|mariadb)[a-z-]*$/;
/** `user:password` for a flag. To these programs it is a login; to others it may be a user and a group. */
const LOGIN = /^((?:-[uU]|--(?:proxy-)?user)[= ]?[^\s:=]+:)(.+)$/s;
const LOGS_IN = /(?:^|\/)(?:curl|etcdctl)$/;
const GROUP = /^(?:\d+|[a-z_-]+)$/;

/** Secrets that only the neighbours in a list of arguments give away. `command` is what comes before the list. */
export function redactArguments(list: Json[], command: Json[], hide: Hide): Json[] {
  const programs = [...command, ...list].slice(0, 4).filter((item) => typeof item === 'string');
  const runs = (program: RegExp) => programs.some((item) => program.test(item));
  const isMysql = runs(MYSQL);
  return list.map((item, i) => {
    const flag = i === 0 ? command.at(-1) : list[i - 1];
    if (typeof item !== 'string' && typeof item !== 'number') return item;
    const value = String(item);
    if (isMysql && /^-p./.test(value) && !isHarmless('password', value.slice(2))) {
      return `-p${hide('secret-arguments', value.slice(2))}`;
    }
    const before = value.startsWith('-') || typeof flag !== 'string' ? '' : `${flag} `;
    const [, kept = '', password = ''] = LOGIN.exec(before + value) ?? [];
    if (!isHarmless('password', password) && (runs(LOGS_IN) || !(GROUP.test(password) || password.startsWith('//')))) {
      return kept.slice(before.length) + hide('secret-arguments', password);
    }
    if (typeof flag !== 'string' || !/^-[\w.-]+$/.test(flag) || value.startsWith('--')) return item;
    const isShort = SHORT_FLAGS.some(([program, short]) => short === flag && runs(program));
    const isSecret = isSecretSetting(isShort ? 'password' : flag, value) && !/^-\w$/.test(value);
    return isSecret ? hide('secret-arguments', value) : item;
  });
}
