/** How the disagreements between two gradings are worded and drawn. */
import type { Schema } from "../api/client";
import { counted, fixed } from "../ui/format";
import { COLOURS } from "../viewer/colours";
import type { LineLayer, MarkLayer } from "../viewer/layers";

export const SIDES = ["first", "second"] as const;
export type Side = (typeof SIDES)[number];
export type Settlement = Schema<"Settlement">;
export type Dispute = Settlement["disputes"][number];

/** What it comes to if this side is right. */
export function verdict(dispute: Dispute, side: Side): string {
  const own = dispute[side];
  const kind = dispute.first ?? dispute.second;
  const { length } = dispute.marks;
  if (dispute.about === "point") return own ? `A ${own} is here` : "Nothing is here";
  if (dispute.about === "area") {
    return own ? `Count this area, with ${counted(length, "mark")}` : "Leave this area out";
  }
  return own ? `Count the ${kind}s that they graded` : `Leave ${kind}s ungraded`;
}

/** Where the dispute is, for the viewer to show. */
export function focusOf({ about, x, y, bounds: [left, top, right, bottom] }: Dispute) {
  return { x, y, box: about === "point" ? undefined : { left, top, right, bottom } };
}

export function marksOf(
  settlement: Settlement,
  sides: readonly (Side | null)[],
  shown: Dispute,
): MarkLayer[] {
  const { disputes, undisputed, uncompared } = settlement;
  const where = (wanted: (one: Dispute, side: Side | null) => unknown) =>
    disputes
      .filter((one, index) => wanted(one, sides[index]))
      .flatMap(({ about, x, y, marks }) => (about === "point" ? [[x, y]] : marks));
  const open = (by: Side) => where((one, side) => !side && one[by]);
  const layers = [
    ["Agreed", undisputed, COLOURS.sky, "dot"],
    ["Not graded", uncompared, COLOURS.grey, "ring"],
    ["First grader", open("first"), COLOURS.orange, "square"],
    ["Second grader", open("second"), COLOURS.purple, "diamond"],
    ["Kept", where((one, side) => side && one[side]), COLOURS.green, "dot"],
    ["Left out", where((one, side) => side && !one[side]), COLOURS.vermilion, "cross"],
    ["This kind", shown.about === "kind" ? shown.marks : [], COLOURS.yellow, "ring"],
  ] as const;
  return layers
    .filter(([, points]) => points.length)
    .map(([name, points, colour, shape]) => {
      return { label: `${name}: ${fixed(points.length)}`, points, colour, shape };
    });
}

export function linesOf({ first_region, second_region }: Settlement, shown: Dispute): LineLayer[] {
  const [first, second] = [COLOURS.orange, COLOURS.purple];
  return [
    { label: "First’s graded region", paths: first_region.graded, colour: first },
    { label: "First’s ungradable", paths: first_region.ungradable, colour: first, dashed: true },
    { label: "Second’s graded region", paths: second_region.graded, colour: second },
    { label: "Second’s ungradable", paths: second_region.ungradable, colour: second, dashed: true },
    { label: "This area", paths: shown.outlines, colour: COLOURS.yellow },
  ]
    .filter(({ paths }) => paths.length)
    .map((layer) => ({ ...layer, closed: true }));
}
