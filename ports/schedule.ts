/** One firing. */
export type ScheduleTask = { is: 'schedule'; path: string };

export type ScheduleDeed = { is: 'schedule'; path: string };
