/** Adding a mark with a click. */
import {
  type ImagePoint,
  boxContains,
  distance,
  imageBox,
} from "../../viewer/geometry/coordinates";
import type { Editor } from "../editor";
import { placeFor } from "../snapping";

/** On the screen. A second click this near to the last is a double click, not another cell. */
const SAME_CLICK_PX = 5;

export function addAt(editor: Editor, at: ImagePoint, alt: boolean): void {
  const { draft, newKind, lastClick: last, stage } = editor;
  if (!boxContains(imageBox(draft), at.x, at.y)) return editor.select([]);
  const again = last?.alt === alt && distance(at, last.at) * stage.view.scale < SAME_CLICK_PX;
  if (again && draft.points.get(last.mark)) return editor.select([last.mark]);
  const { x, y } = placeFor(editor, at, newKind, alt);
  editor.lastClick = { at, alt, mark: draft.add(x, y, newKind) };
  editor.select([editor.lastClick.mark]);
  if (!editor.mosaic.isGraded(x, y)) {
    editor.say(
      editor.host.isWindow
        ? "That mark is in the dimmed retina, and is not counted."
        : "That mark is outside the graded region, and is not counted. U or G changes it.",
    );
  }
}
