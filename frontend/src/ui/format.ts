/** Numbers and times as the pages show them. A missing figure is a dash, never a zero. */
type Figure = number | null | undefined;

export function fixed(value: Figure, digits = 0): string {
  if (value == null) return "–";
  return value.toLocaleString("en", {
    minimumFractionDigits: digits,
    maximumFractionDigits: digits,
  });
}

/** About four significant figures. */
export function written(value: number | null | undefined): string {
  if (value == null) return "not defined";
  if (Number.isInteger(value) || Math.abs(value) >= 1000) return fixed(value);
  return value.toLocaleString("en", { minimumSignificantDigits: 4, maximumSignificantDigits: 4 });
}

export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${fixed(count)} ${count === 1 ? noun : plural}`;
}

export function duration(seconds: Figure): string {
  if (seconds == null) return "–";
  if (seconds < 90) return `${fixed(seconds)} s`;
  return seconds < 5400 ? `${fixed(seconds / 60)} min` : `${fixed(seconds / 3600, 1)} h`;
}

export function moment(iso: string | null | undefined): string {
  if (!iso) return "–";
  return new Date(iso).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

export function capitalised(words: string): string {
  return words.charAt(0).toUpperCase() + words.slice(1);
}
