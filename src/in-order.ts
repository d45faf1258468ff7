/** Runs the work of one key in the order that it came, and that of different keys side by side. */
export function inOrderByKey(): <T>(key: string, work: () => Promise<T>) => Promise<T> {
  const latest = new Map<string, Promise<unknown>>();
  return (key, work) => {
    const running = (latest.get(key) ?? Promise.resolve()).then(work, work).finally(() => {
      if (latest.get(key) === running) latest.delete(key);
    });
    latest.set(key, running);
    return running;
  };
}
