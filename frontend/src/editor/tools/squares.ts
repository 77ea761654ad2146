/** Working through an image square by square. */
import { centreOf, grown } from "../../viewer/geometry/coordinates";
import { View } from "../../viewer/geometry/view";
import type { Editor } from "../editor";
import type { Square } from "../geometry/squares";

/** In sides: enough of the squares around to judge the cells on the border. */
const CONTEXT = 0.08;

/** The square being worked on: the one in the middle, once the view is closer than the whole. */
export function currentSquare({ stage, squares, preferences }: Editor): Square | null {
  const { view } = stage;
  const isClose = squares.sidePx * view.scale >= Math.min(view.pane.width, view.pane.height) / 2;
  return preferences.grid && isClose ? squares.at(view.centre) : null;
}

export function checkAndGoOn(editor: Editor): void {
  const { stage, draft, squares, mosaic } = editor;
  const current = currentSquare(editor);
  if (current) draft.tick("squares", squares.keyOf(current), true);
  else editor.prefer({ grid: true });

  const isLeft = (square: Square) => {
    if (draft.ticked.squares.has(squares.keyOf(square))) return false;
    const box = squares.boxOf(square);
    const { x, y } = centreOf(box);
    return mosaic.isGraded(x, y) || mosaic.idsWithin(box, mosaic.isGraded).length > 0;
  };
  const first = { column: 0, row: 0 };
  const next = !current && isLeft(first) ? first : squares.after(current ?? first, isLeft);
  if (next) stage.setView(stage.view.showing(grown(squares.boxOf(next), CONTEXT * squares.sidePx)));
  else {
    stage.setView(View.fitting(stage.image, stage.view.pane));
    editor.say("Every square is checked.");
  }
}

export function toggleSquare(editor: Editor): void {
  const { stage, draft, squares } = editor;
  const key = squares.keyOf(squares.at(stage.cursor));
  editor.prefer({ grid: true });
  draft.tick("squares", key, !draft.ticked.squares.has(key));
}
