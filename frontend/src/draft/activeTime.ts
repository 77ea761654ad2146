/** A longer pause between two movements is a break, not time spent on the image. */
const LONGEST_PAUSE_MS = 30_000;

export class ActiveTime {
  private lastMs: number;
  private totalMs = 0;

  constructor(private readonly now: () => number = () => performance.now()) {
    this.lastMs = now();
  }

  /** The grader has moved the pointer or pressed a key. */
  touch = (): void => {
    const now = this.now();
    if (now - this.lastMs <= LONGEST_PAUSE_MS) this.totalMs += now - this.lastMs;
    this.lastMs = now;
  };

  /** The seconds worked since the last call. */
  take(): number {
    this.touch();
    const seconds = this.totalMs / 1000;
    this.totalMs = 0;
    return seconds;
  }
}
