/** A dropped image with its points and region, whole and close up, where a pixel's shift shows. */
import { useEffect, useState, type MouseEvent } from "react";
import { api, type Schema } from "../api/client";
import { COLOURS } from "../viewer/colours";
import { titleOf, useKinds, useProject } from "../api/context";
import { fixed } from "../ui/format";

type Drawing = Schema<"PreviewDrawing">;
type Row = Schema<"PreviewImage">;
type Box = [x: number, y: number, width: number, height: number];

const CLOSE_UP_PX = 48;
const LEFT_OUT = [
  { layer: "duplicates", label: "Duplicates", colour: COLOURS.yellow, isKind: false },
  { layer: "outside", label: "Outside", colour: COLOURS.vermilion, isKind: false },
] as const;

function useLayers() {
  const kinds = useKinds().map((kind) => {
    const layer = `${kind.label}s` as const;
    return { layer, label: `${titleOf(kind)}s`, colour: kind.colour, isKind: true as const };
  });
  return [...kinds, ...LEFT_OUT];
}

export function Overlay({ importId, row, stamp }: { importId: number; row: Row; stamp: number }) {
  const path = { project_id: useProject().id, import_id: importId, number: row.number };
  const { data: drawing, refetch } = api.useQuery(
    "get",
    "/api/projects/{project_id}/imports/{import_id}/preview/{number}/drawing",
    { params: { path } },
    { gcTime: 0 },
  );
  // A new preview may give this number to another image, or move its points.
  useEffect(() => void refetch(), [stamp, refetch]);
  const picture = `/api/projects/${path.project_id}/imports/${importId}/preview/${row.number}/picture?${stamp}`;

  const marks = useKinds().flatMap(({ label }) => drawing?.[`${label}s`] ?? []);
  const [clicked, setClicked] = useState<number[]>();
  const [x = 0, y = 0] = clicked ?? middleOf(marks) ?? [row.width / 2, row.height / 2];
  const side = Math.min(CLOSE_UP_PX * Math.ceil(row.width / 1200), row.width, row.height);
  const start = (centre: number, size: number) =>
    Math.min(Math.max(centre - side / 2, -0.5), size - side - 0.5);
  const closeUp: Box = [start(x, row.width), start(y, row.height), side, side];
  const margin = Math.max(row.width, row.height) * 0.03;
  const whole: Box = [-margin, -margin, row.width + 2 * margin, row.height + 2 * margin];

  function look(event: MouseEvent<SVGSVGElement>) {
    const toImage = event.currentTarget.getScreenCTM()?.inverse();
    const place = new DOMPoint(event.clientX, event.clientY).matrixTransform(toImage);
    setClicked([place.x, place.y]);
  }

  const layers = useLayers();
  const view = { row, picture, drawing };
  return (
    <figure className="stack">
      <div className="exchange-overlay">
        <svg
          viewBox={whole.join(" ")}
          role="img"
          aria-label={`${row.name} with its points`}
          onClick={look}
        >
          <Layers {...view} dotPx={marks.length > 1500 ? 1 : 3} />
          <path
            d={`M${closeUp[0]} ${closeUp[1]}h${side}v${side}h${-side}z`}
            stroke={COLOURS.white}
          />
        </svg>
        <svg viewBox={closeUp.join(" ")} role="img" aria-label="Close-up">
          <Layers {...view} dotPx={6} />
        </svg>
      </div>
      <figcaption className="row muted">
        {layers.map(({ layer, label, colour, isKind }) => {
          const count = isKind ? row[layer] : drawing?.[layer].length;
          return count ? (
            <Key key={layer} colour={colour} words={`${label} ${fixed(count)}`} />
          ) : null;
        })}
        {drawing?.graded.length ? <Key colour={COLOURS.green} words="Graded region" /> : null}
        {drawing?.ungradable.length ? <Key colour={COLOURS.purple} words="Ungradable" /> : null}
        <span>Click the image to move the close-up.</span>
      </figcaption>
    </figure>
  );
}

function Layers(props: { row: Row; picture: string; drawing?: Drawing; dotPx: number }) {
  const { row, picture, drawing, dotPx } = props;
  const layers = useLayers();
  const outlines = (rings: number[][][]) => rings.map((ring) => `M${ring.join(" ")}z`).join("");
  return (
    <>
      {/* (0, 0) is the centre of the first pixel, not its corner. */}
      <image
        href={picture}
        x={-0.5}
        y={-0.5}
        width={row.width}
        height={row.height}
        preserveAspectRatio="none"
      />
      {drawing && (
        <>
          <path d={outlines(drawing.graded)} stroke={COLOURS.green} strokeWidth={2} />
          <path d={outlines(drawing.ungradable)} stroke={COLOURS.purple} strokeWidth={2} />
          {layers.map(({ layer, colour, isKind }) => (
            <path
              key={layer}
              data-layer={layer}
              d={drawing[layer].map((point) => `M${point.join()}h0`).join("")}
              stroke={colour}
              strokeWidth={isKind ? dotPx : 7}
            />
          ))}
        </>
      )}
    </>
  );
}

function Key({ colour, words }: { colour: string; words: string }) {
  return (
    <span>
      <i className="exchange-key" style={{ background: colour }} /> {words}
    </span>
  );
}

function middleOf(points: number[][] | undefined): number[] | undefined {
  if (!points?.length) return undefined;
  return [0, 1].map((axis) => points.reduce((sum, at) => sum + (at[axis] ?? 0), 0) / points.length);
}
