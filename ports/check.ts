/** What a start-up check learned. An outage is no wrong setting, so only `wrong` stops Beavers. */
export type SettingCheck = { status: 'ok' } | { status: 'wrong' | 'unreachable'; message: string };
