/** Drawing, choosing and reshaping the graded outlines and the ungradable ones. */
import type { Outline as StoredOutline } from "../../draft/types";
import {
  type ImagePoint,
  clamp,
  distance,
  grown,
  imageBox,
  imagePoint,
} from "../../viewer/geometry/coordinates";
import type { Gesture, Press } from "../../viewer/stage/pointer";
import { REGION_COLOURS, handlesOf } from "../drawing/regions";
import type { Editor } from "../editor";
import {
  type Corner,
  type Outline,
  areaOf,
  boundsOf,
  nearestEdge,
  outlineContains,
  withStretchRedrawn,
} from "../geometry/outlines";
import { tracing } from "./tracing";

type Part = StoredOutline["part"];

/** A press this near to a corner or an edge, on the screen, is on it. */
const REACH_PX = 8;
const MIN_AREA_PX2 = 4;
/** How much of its surroundings shows around an outline that the view goes to. */
const CONTEXT_PX = 40;

/** Dragging draws freehand, or a box with Shift. A click chooses an outline, or sets a corner. */
export function outlining(editor: Editor, press: Press, part: Part): Gesture {
  const { at, shift, alt } = press;
  const click = () => clickWithOutlineTool(editor, at, alt);
  if (editor.corners.length > 0) return { click, drop: click };
  if (!shift && !alt && isOnChosenEdge(editor, at)) return reshaping(editor, at, part);
  const finish = (outline: Outline) => add(editor, outline, part);
  return {
    ...tracing(editor.stage, at, shift ? "box" : "lasso", REGION_COLOURS[part], finish),
    click,
  };
}

/** `asCorner` starts an outline even within another. */
export function clickWithOutlineTool(editor: Editor, at: ImagePoint, asCorner: boolean): void {
  const { corners } = editor;
  const id = corners.length > 0 || asCorner ? null : outlineAt(editor, at, editor.tool);
  const isAt = (corner: Corner) => isWithinReach(editor, at, corner);
  if (id !== null) editor.choose(id);
  else if (corners.length >= 3 && (isAt(corners[0]) || isAt(corners[corners.length - 1]))) {
    closeOutline(editor);
  } else {
    editor.choose(null);
    editor.set({ corners: [...corners, [at.x, at.y]] });
  }
}

export function closeOutline(editor: Editor): void {
  add(editor, editor.corners, editor.tool === "graded" ? "graded" : "ungradable");
  editor.set({ corners: [] });
}

/** Of the outlines around a place, the smallest: a vessel goes before the region that holds it. */
export function outlineAt({ draft }: Editor, { x, y }: ImagePoint, only?: string): number | null {
  const [smallest] = [...draft.outlines]
    .filter(([, { part, corners }]) => part === (only ?? part) && outlineContains(corners, x, y))
    .sort(([, a], [, b]) => areaOf(a.corners) - areaOf(b.corners));
  return smallest ? smallest[0] : null;
}

export function removeOutline(editor: Editor, id: number | null): void {
  const outline = id !== null && editor.draft.outlines.get(id);
  if (!outline) return;
  editor.draft.setOutline(id, null);
  // A detector proposes nothing there, and retina with no marks counts as retina with no cells.
  if (outline.part === "ungradable") editor.say("That area counts again: mark its cells.");
}

/** Goes through the ungradable areas from the top of the image down. */
export function chooseNextArea(editor: Editor): void {
  const { draft, stage, chosen } = editor;
  const areas = [...draft.outlines]
    .filter(([, { part }]) => part === "ungradable")
    .map(([id, { corners }]) => ({ id, box: boundsOf(corners) }))
    .sort((a, b) => a.box.top - b.box.top || a.box.left - b.box.left);
  if (areas.length === 0) return editor.say("This image has no ungradable area.");
  const { id, box } = areas[(areas.findIndex((area) => area.id === chosen.id) + 1) % areas.length];
  editor.walk.stop();
  editor.take("ungradable");
  editor.choose(id);
  stage.setView(stage.view.showing(grown(box, CONTEXT_PX)));
}

export function isOnChosenEdge(editor: Editor, at: ImagePoint): boolean {
  const { outline } = editor.chosen;
  if (!outline) return false;
  return nearestEdge(outline.corners, at).distancePx * editor.stage.view.scale <= REACH_PX;
}

/**
 * A handle moves its corner. From elsewhere on the edge, a stroke that comes back to the edge
 * replaces that stretch, and one that does not pulls out a new corner.
 */
function reshaping(editor: Editor, start: ImagePoint, part: Part): Gesture {
  const { chosen, stage } = editor;
  const corners: Outline = chosen.outline?.corners ?? [];
  const finish = (outline: Outline) => {
    const kept = onImage(editor, outline, new Set(corners));
    chosen.dragged = null;
    if (kept) chosen.change({ corners: kept });
    stage.redraw();
  };
  const handle = handlesOf(corners, stage.view).find((index) =>
    isWithinReach(editor, start, corners[index]),
  );
  if (handle === undefined) {
    return tracing(stage, start, "stroke", REGION_COLOURS[part], (stroke) => {
      const end = stroke[stroke.length - 1];
      if (isOnChosenEdge(editor, imagePoint(...end))) finish(withStretchRedrawn(corners, stroke));
      else finish(corners.toSpliced(nearestEdge(corners, start).index + 1, 0, end));
    });
  }
  return {
    drag({ x, y }) {
      chosen.dragged = corners.with(handle, [x, y]);
    },
    drop: () => finish(chosen.dragged ?? corners),
    cancel() {
      chosen.dragged = null;
    },
  };
}

function isWithinReach({ stage }: Editor, at: ImagePoint, [x, y]: Corner): boolean {
  return distance(at, imagePoint(x, y)) * stage.view.scale <= REACH_PX;
}

function add(editor: Editor, outline: Outline, part: Part): void {
  const corners = onImage(editor, outline);
  if (corners) editor.choose(editor.draft.addOutline({ part, corners }));
}

/** Brings all but the `old` corners onto the image. Null for a slip that encloses nothing. */
function onImage({ draft }: Editor, outline: Outline, old?: ReadonlySet<Corner>) {
  const { left, top, right, bottom } = imageBox(draft);
  const corners = outline.map((corner): [number, number] => {
    const [x, y] = corner;
    return old?.has(corner) ? [x, y] : [clamp(x, left, right), clamp(y, top, bottom)];
  });
  return areaOf(corners) >= MIN_AREA_PX2 ? corners : null;
}
