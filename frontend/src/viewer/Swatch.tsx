import type { MarkShape } from "./layers";

const CIRCLE = "M2.5 7a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0";
const PATHS = {
  dot: CIRCLE,
  ring: CIRCLE,
  cross: "M3 3l8 8M11 3l-8 8",
  plus: "M2 7h10M7 2v10",
  square: "M3 3h8v8H3z",
  diamond: "M7 2.5L11.5 7L7 11.5L2.5 7z",
  line: "M1 7h12",
};

/** A legend's sample of a mark. */
export function Swatch({ colour, shape = "dot" }: { colour: string; shape?: MarkShape | "line" }) {
  const solid = shape === "dot" || shape === "diamond";
  return (
    <svg className="swatch" viewBox="0 0 14 14" aria-hidden>
      <path
        d={PATHS[shape]}
        fill={solid ? colour : "none"}
        stroke={solid ? "none" : colour}
        strokeWidth={1.75}
      />
    </svg>
  );
}
