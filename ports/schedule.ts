/** One firing. It is void once the file's `terms` are no longer these. */
export type ScheduleTask = { is: 'schedule'; path: string; terms: string };

export type ScheduleDeed = { is: 'schedule'; path: string; text: string } | { is: 'unschedule'; path: string };
