import { type ImagePoint, grown, imagePoint } from "../../viewer/geometry/coordinates";
import type { Gesture } from "../../viewer/stage/pointer";
import type { Editor } from "../editor";
import { boundsOf, distanceToStroke } from "../geometry/outlines";

/** Deletes every mark along a stroke, however fast the mouse moves, as one step of undo. */
export function erasing({ draft, mosaic }: Editor, start: ImagePoint, radiusPx: number): Gesture {
  let last: ImagePoint | null = null;
  function drag(to: ImagePoint): void {
    if (!last) draft.beginStep();
    const from = last ?? start;
    const box = grown(boundsOf([from, to].map(({ x, y }) => [x, y])), radiusPx);
    draft.remove(
      mosaic.idsWithin(box, (x, y) => distanceToStroke(imagePoint(x, y), from, to) <= radiusPx),
    );
    last = to;
  }
  const end = () => draft.endStep();
  return {
    drag,
    click() {
      drag(start);
      end();
    },
    drop: end,
    cancel: end,
  };
}
