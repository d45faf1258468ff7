import { globSync } from 'node:fs';

/** Whole prefixes stay closed: their `etc`, `src` and `var` hold settings, projects and databases. */
const PROGRAMS = [
  '/{bin,sbin,lib,lib32,lib64}',
  '/{usr,usr/local,opt/homebrew,home/linuxbrew/.linuxbrew}/{bin,sbin,lib,lib32,lib64,libexec,include,share}',
  '/{usr/local,opt/homebrew,home/linuxbrew/.linuxbrew}/{Cellar,opt,Frameworks}',
];

const SETTINGS = [
  '/etc/{hosts,nsswitch.conf,protocols,services,mime.types,os-release,debian_version}',
  '/etc/{ld.so.cache,ld-musl-*.path,alternatives,fonts,terminfo}',
  '/etc/ssl/{certs,cert.pem,openssl.cnf}',
  '/etc/{ca-certificates,crypto-policies,pki/ca-trust,pki/java,pki/tls/certs,pki/tls/cert.pem,pki/tls/openssl.cnf}',
  '/etc/java*/!(management)',
  '/etc/maven/{m2.conf,logging}',
  '/{usr/local,opt/homebrew}/etc/{ca-certificates,openssl*/cert.pem,openssl*/openssl.cnf}',
];

/** Runtimes size their thread pools and heaps from these. */
const LINUX = ['/sys/{devices/system/cpu,fs/cgroup,kernel/mm/transparent_hugepage}'];

const MACOS = [
  '/etc/{passwd,group}',
  '/dev/{null,zero,random,urandom,fd,stdin,stdout,stderr,dtracehelper,autofs_nowait}',
  '/System/{Library,Cryptexes,Volumes/Preboot/Cryptexes}',
  '/Library/{Apple,Developer/CommandLineTools,Preferences/com.apple.dt.Xcode.plist}',
  '/Applications/Xcode*.app',
  '/private/var/{select,db/dyld,db/timezone,db/xcode_select_link}',
];

/** Closed even when a certificate variable or a setting opens the folder above. */
export const PRIVATE_KEY_FOLDERS = ['/etc/ssl/private', '/etc/pki/tls/private'];

export function systemPaths(): string[] {
  return [...PROGRAMS, ...SETTINGS, ...(process.platform === 'darwin' ? MACOS : LINUX)].flatMap((pattern) =>
    globSync(pattern),
  );
}
