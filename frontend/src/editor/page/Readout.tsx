import { useEffect, useRef } from "react";

import { fixed } from "../../ui/format";
import { boxContains, imageBox } from "../../viewer/geometry/coordinates";
import type { Picture } from "../../viewer/pixels/picture";
import type { Stage } from "../../viewer/stage/stage";

export function pixelValue(value: number, { tiles }: Picture): string {
  return tiles.channel.sample_type === "float32"
    ? String(Number(value.toPrecision(4)))
    : fixed(value);
}

/** Where the pointer is, the raw value there, and the zoom. It is written on every frame. */
export function Readout({ stage }: { stage: Stage }) {
  const place = useRef<HTMLSpanElement>(null);
  const zoom = useRef<HTMLSpanElement>(null);
  useEffect(
    () =>
      stage.drawn.subscribe(() => {
        if (!place.current || !zoom.current) return;
        place.current.textContent = describePointer(stage);
        zoom.current.textContent = `${fixed(100 * stage.view.scale)}%`;
      }),
    [stage],
  );
  return (
    <p className="editor-readout muted">
      <span ref={place} />
      <span ref={zoom} title="Zoom" />
    </p>
  );
}

function describePointer({ pointer, image }: Stage): string {
  if (!pointer || !boxContains(imageBox(image), pointer.at.x, pointer.at.y)) {
    return `${fixed(image.width)} × ${fixed(image.height)} px`;
  }
  const { x, y } = pointer.at;
  const value = pointer.over.tiles.sampler(0)(Math.round(x), Math.round(y));
  const position = `${x.toFixed(1)}, ${y.toFixed(1)}`;
  return Number.isNaN(value) ? position : `${position} · value ${pixelValue(value, pointer.over)}`;
}
