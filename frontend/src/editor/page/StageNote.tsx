import { counted } from "../../ui/format";
import type { Editor, Tool } from "../editor";

const OUTLINING = "Shift-drag a box, or click its corners. Click one to change it.";
const HOW: Record<Tool, string> = {
  mark: "",
  box: "Drag a box around the marks.",
  lasso: "Draw around the marks.",
  eraser: "Drag over marks to delete them. [ and ] change the size; Esc goes back to marking.",
  graded: `Graded region: drag around it, ${OUTLINING}`,
  ungradable: `Ungradable area: drag around it or along a vessel, ${OUTLINING}`,
};

/** One line over the image: what went wrong, what just happened, or how the tool works. */
export function StageNote({ editor, problem }: { editor: Editor; problem: string | null }) {
  return (
    <p className="stage-note" role="status" data-tone={problem ? "bad" : undefined}>
      {problem || noteFor(editor)}
    </p>
  );
}

function noteFor(editor: Editor): string {
  const { stage, draft, selection } = editor;
  if (editor.note) return editor.note;
  if (stage.shown.some(({ tiles }) => tiles.failing && tiles.isWaiting)) {
    return "Part of the image is waiting for the server…";
  }
  if (editor.walk.isLoading) return "Looking for doubtful places…";
  if (editor.corners.length > 0)
    return "Click the first corner, or press Enter, to close the outline.";
  if (editor.chosen.line) return "[ and ] make the band narrower and wider. Esc lets go.";
  if (editor.chosen.outline) {
    return "Drag a corner, or draw from the edge back to the edge, to reshape it. Esc lets go.";
  }
  if (selection.ids.size > 1) {
    return `${counted(selection.ids.size, "mark")} selected: drag, nudge or delete them. Esc lets go.`;
  }
  if (editor.tool === "mark" && draft.editable && draft.points.count === 0) {
    return "No marks yet. Click a cell to add one.";
  }
  if (editor.tool === "mark" && editor.host.isWindow && draft.editable && !draft.canUndo) {
    return "Check the marks in the window. The dimmed retina around it does not count.";
  }
  return HOW[editor.tool];
}
