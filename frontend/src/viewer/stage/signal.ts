/** Tells listeners that something changed. Its two arrow functions suit `useSyncExternalStore`. */
export class Signal {
  private times = 0;
  private readonly listeners = new Set<() => void>();

  subscribe = (listener: () => void): (() => void) => {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  };

  count = (): number => this.times;

  send(): void {
    this.times += 1;
    for (const listener of this.listeners) listener();
  }
}
