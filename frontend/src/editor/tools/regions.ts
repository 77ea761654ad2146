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
import { bandAlong, isLine } from "../geometry/band";
import {
  type Corner,
  type Outline,
  areaOf,
  boundsOf,
  clippedTo,
  nearestEdge,
  outlineContains,
  withStretchRedrawn,
} from "../geometry/outlines";
import { tracing } from "./tracing";

type Part = StoredOutline["part"];

/** A press this near to a corner or an edge, on the screen, is on it. */
const REACH_PX = 8;
const MIN_AREA_PX2 = 4;
/** On the screen. A shorter line is a click by a hand that slid. */
const MIN_LINE_PX = 16;
/** How much of its surroundings shows around an outline that the view goes to. */
const CONTEXT_PX = 40;

/**
 * A drag draws round a region, or a band along a line, or with Shift a box.
 * A click chooses an outline, or sets a corner.
 */
export function outlining(editor: Editor, press: Press, part: Part): Gesture {
  const { at, shift, alt } = press;
  const click = () => clickWithOutlineTool(editor, at, alt);
  if (editor.corners.length > 0) return { click, drop: click };
  if (!shift && !alt && isOnChosenEdge(editor, at)) return reshaping(editor, at, part);
  const finish = (traced: Outline) => {
    const end = traced.at(-1);
    const lengthPx = end ? distance(at, imagePoint(...end)) * editor.stage.view.scale : 0;
    if (!end || (!shift && isLine(traced) && lengthPx < MIN_LINE_PX)) click();
    else add(editor, traced, { asLine: !shift && isLine(traced), byPointer: true });
  };
  const shown = (traced: Outline) =>
    part === "ungradable" && !shift && isLine(traced) ? band(editor, traced) : traced;
  return {
    ...tracing(editor.stage, at, shift ? "box" : "lasso", REGION_COLOURS[part], finish, shown),
    click,
  };
}

/** `asCorner` starts an outline even within another. */
export function clickWithOutlineTool(editor: Editor, at: ImagePoint, asCorner: boolean): void {
  const { corners } = editor;
  const id = corners.length > 0 || asCorner ? null : outlineAt(editor, at, editor.tool);
  const isAt = (corner: Corner) => isWithinReach(editor, at, corner);
  if (id !== null) editor.choose(id);
  else if (corners.length > 0 && (isAt(corners[0]) || isAt(corners[corners.length - 1]))) {
    if (corners.length > 1) closeOutline(editor, { byPointer: true });
  } else {
    editor.choose(null);
    editor.set({ corners: [...corners, [at.x, at.y]] });
  }
}

/** Makes an outline of the corners that were clicked out, or a band of two. One is a slip. */
export function closeOutline(editor: Editor, { byPointer = false } = {}): void {
  const { corners } = editor;
  if (corners.length > 1) {
    const asLine = areaOf(corners) < MIN_AREA_PX2 && isLine(corners);
    add(editor, corners, { asLine, byPointer });
  }
  editor.set({ corners: [] });
}

/** Makes bands narrower or wider, beginning with the one that was just drawn. */
export function resizeBand(editor: Editor, factor: number): void {
  editor.prefer({ bandSpacings: clamp(editor.preferences.bandSpacings * factor, 0.5, 30) });
  const { line } = editor.chosen;
  const corners = line && onImage(editor, band(editor, line));
  if (corners) editor.chosen.change({ corners });
}

/** Of the outlines around a place, the smallest: a vessel goes before the region that holds it. */
export function outlineAt(editor: Editor, { x, y }: ImagePoint, only?: string): number | null {
  if (editor.host.isWindow) only = "ungradable";
  const [smallest] = [...editor.draft.outlines]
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
  closeOutline(editor);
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
    const kept = onImage(editor, outline);
    chosen.dragged = null;
    chosen.drawn &&= { id: chosen.drawn.id };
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

function band({ mosaic, mainKind, preferences }: Editor, line: Outline): Outline {
  return bandAlong(line, preferences.bandSpacings * mosaic.typicalSpacing(mainKind));
}

function add(editor: Editor, traced: Outline, how: { asLine: boolean; byPointer: boolean }): void {
  const part = editor.tool === "graded" ? "graded" : "ungradable";
  const line = how.asLine ? traced : undefined;
  const corners = onImage(editor, line ? band(editor, line) : traced);
  if (!corners || (line && part === "graded")) {
    return editor.say("That encloses nothing. Draw round the region, or click its corners.");
  }
  const id = editor.draft.addOutline({ part, corners });
  editor.chosen.drawn = how.byPointer ? { id, line } : null;
  editor.choose(id);
}

/** The part of an outline that lies on the image. Null for a slip that encloses nothing. */
function onImage({ draft }: Editor, outline: Outline): StoredOutline["corners"] | null {
  const corners = clippedTo(imageBox(draft), outline);
  return areaOf(corners) >= MIN_AREA_PX2 ? corners.map(([x, y]) => [x, y]) : null;
}
