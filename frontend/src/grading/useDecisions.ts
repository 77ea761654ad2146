import { useState } from "react";

export const SIDES = ["first", "second"] as const;
export type Side = (typeof SIDES)[number];

/** Who is right in each disagreement with a version. The tab keeps this through a reload. */
export function useDecisions(versionId: number, count: number) {
  const key = `coneloop:settling:${versionId}:${count}`;
  const [sides, setSides] = useState<(Side | null)[]>(() => {
    const stored = sessionStorage.getItem(key);
    return stored ? (JSON.parse(stored) as (Side | null)[]) : Array<null>(count).fill(null);
  });
  function keep(next: (Side | null)[]) {
    setSides(next);
    sessionStorage.setItem(key, JSON.stringify(next));
  }
  return {
    sides,
    decide: (at: number, side: Side) => keep(sides.map((old, i) => (i === at ? side : old))),
    decideRest: (side: Side) => keep(sides.map((old) => old ?? side)),
  };
}
