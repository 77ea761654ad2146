import { COLOURS } from "../../viewer/colours";
import type { Gesture, Press } from "../../viewer/stage/pointer";
import type { Editor } from "../editor";
import { boundsOf, edgesOf, windsRound } from "../geometry/outlines";
import { type TracedShape, tracing } from "./tracing";

/** With Shift or Ctrl the marks join the selection, and a click takes one in or out. */
export function selecting(editor: Editor, press: Press, shape: TracedShape): Gesture {
  const { stage, mosaic, selection } = editor;
  // A lone selection is only the mark that was last touched, which nobody asked to keep.
  const adding = press.shift || press.command;
  const kept = new Set(adding && selection.ids.size > 1 ? selection.ids : []);
  return {
    ...tracing(stage, press.at, shape, COLOURS.white, (outline) => {
      const edges = edgesOf(outline);
      const inside = mosaic.idsWithin(boundsOf(outline), (x, y) => windsRound(edges, x, y));
      editor.select([...kept, ...inside]);
      // So that the selection can be dragged straight away.
      editor.take("mark");
    }),
    click() {
      const ids = new Set(adding ? selection.ids : []);
      const mark = editor.markAt(press.at);
      if (mark !== null && !ids.delete(mark)) ids.add(mark);
      editor.select(ids);
    },
  };
}
