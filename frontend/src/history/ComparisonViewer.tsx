import { type ComponentProps, useMemo } from "react";

import { type CellKind, useKinds } from "../api/context";
import { ImageViewer } from "../viewer/ImageViewer";
import { COLOURS } from "../viewer/colours";
import type { LineLayer, MarkLayer } from "../viewer/layers";
import { Problem } from "../ui/feedback";
import { fixed } from "../ui/format";
import { ChangeStepper } from "./ChangeStepper";
import "./history.css";
import {
  type Comparison,
  type ComparisonQuery,
  type Version,
  changesOf,
  useComparison,
} from "./versions";

interface Props extends Pick<ComponentProps<typeof ImageViewer>, "pins" | "focus" | "onClick"> {
  version: Version;
  query: ComparisonQuery;
  onShow: (x: number, y: number) => void;
}

export function ComparisonViewer({ version, query, onShow, ...viewer }: Props) {
  const { data, error } = useComparison(version, query);
  const kinds = useKinds();
  const layers = useMemo(
    () => data && { marks: marksOf(data, kinds), lines: linesOf(data) },
    [data, kinds],
  );
  const changes = useMemo(() => (data ? changesOf(data) : []), [data]);
  return (
    <div className="history-viewer">
      <Problem error={error} />
      <ImageViewer
        imageId={version.image}
        label={`Version ${version.number} of ${version.image_name}`}
        {...(error ? {} : layers)}
        {...viewer}
      >
        <ChangeStepper
          key={`${version.id} ${data?.number_before} ${changes.length}`}
          places={changes}
          onShow={onShow}
        />
      </ImageViewer>
    </div>
  );
}

function marksOf(found: Comparison, kinds: readonly CellKind[]): MarkLayer[] {
  const same = kinds.filter(({ label }) => found[`unchanged_${label}s`].length > 0);
  const isOneMosaic = same.length === 1 && !same[0].fills_gaps;
  const layers = [
    ...same.map(({ label, noun, shape, fills_gaps: fillsGaps }, at) => {
      const colour = at || fillsGaps ? COLOURS.white : COLOURS.sky;
      return [
        isOneMosaic ? "Same" : `Same ${noun}s`,
        found[`unchanged_${label}s`],
        colour,
        shape,
      ] as const;
    }),
    ["Not graded", found.ungraded, COLOURS.grey, "ring"],
    ["Added", found.added, COLOURS.green, "plus"],
    ["Removed", found.removed, COLOURS.vermilion, "cross"],
    ["Moved", found.moved, COLOURS.yellow, "ring"],
    ["Kind changed", found.relabelled, COLOURS.purple, "diamond"],
  ] as const;
  return layers
    .filter(([, points]) => points.length)
    .map(([name, points, colour, shape]) => {
      return { label: `${name}: ${fixed(points.length)}`, points, colour, shape };
    });
}

function linesOf({ moved, moved_from, region, region_before: before }: Comparison): LineLayer[] {
  const same = JSON.stringify(region) === JSON.stringify(before);
  const earlier = same ? [] : [...before.graded, ...before.ungradable];
  return [
    { paths: moved.map((to, index) => [moved_from[index], to]), colour: COLOURS.yellow },
    { label: "Earlier regions", paths: earlier, colour: COLOURS.white, closed: true, dashed: true },
    { label: "Graded", paths: region.graded, colour: COLOURS.blue, closed: true },
    { label: "Ungradable", paths: region.ungradable, colour: COLOURS.orange, closed: true },
  ].filter(({ paths }) => paths.length);
}
