import { useState } from "react";

/** State that this browser keeps through a reload, until it is set to null. Remount for a new key. */
export function useStored<Value>(key: string, initial: Value) {
  const [value, setValue] = useState(() => {
    const stored = localStorage.getItem(key);
    return stored ? (JSON.parse(stored) as Value) : initial;
  });
  function keep(next: Value | null) {
    setValue(next ?? initial);
    if (next === null) localStorage.removeItem(key);
    else localStorage.setItem(key, JSON.stringify(next));
  }
  return [value, keep] as const;
}
