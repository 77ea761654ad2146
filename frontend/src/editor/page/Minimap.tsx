import { type PointerEvent, useEffect, useRef } from "react";

import { COLOURS } from "../../viewer/colours";
import { contextOf } from "../../viewer/drawing/canvas";
import {
  boxContains,
  imageBox,
  intersection,
  screenPoint,
} from "../../viewer/geometry/coordinates";
import { View } from "../../viewer/geometry/view";
import { useSignal } from "../../viewer/stage/useStage";
import { drawChecked } from "../drawing/grid";
import type { Editor } from "../editor";

const LONGEST_SIDE_PX = 150;
const SMALLEST_FRAME_PX = 5;

/** The whole image in a corner, for as long as the view shows only a part of it. */
export function Minimap({ editor }: { editor: Editor }) {
  const { stage, draft, squares } = editor;
  const changes = useSignal(stage.changed);
  const canvas = useRef<HTMLCanvasElement>(null);
  const frame = useRef<HTMLDivElement>(null);
  const whole = imageBox(draft);
  const { visible } = stage.view;
  const isNeeded =
    !boxContains(visible, whole.left, whole.top) ||
    !boxContains(visible, whole.right, whole.bottom);
  const map = mapOf(editor);

  useEffect(() => {
    if (!canvas.current) return;
    const view = mapOf(editor);
    const pen = contextOf(canvas.current.getContext("2d"));
    const overview = stage.picture.overview();
    pen.reset();
    pen.scale(devicePixelRatio, devicePixelRatio);
    if (overview) pen.drawImage(overview, ...view.toRect(imageBox(draft)));
    drawChecked(pen, view, squares, draft.ticked.squares);
  }, [editor, stage, draft, squares, changes]);

  // The frame follows every frame of a pan, which React need not hear of.
  useEffect(
    () =>
      stage.drawn.subscribe(() => {
        if (!frame.current) return;
        const rect = mapOf(editor).toRect(intersection(stage.view.visible, imageBox(draft)));
        const [left, top, width, height] = rect.map((px, at) =>
          at < 2 ? `${px}px` : `${Math.max(px, SMALLEST_FRAME_PX)}px`,
        );
        Object.assign(frame.current.style, { left, top, width, height });
      }),
    [editor, stage, draft],
  );

  function goTo(event: PointerEvent<HTMLElement>) {
    if (event.buttons !== 1) return;
    event.currentTarget.setPointerCapture(event.pointerId);
    const { left, top } = event.currentTarget.getBoundingClientRect();
    const at = map.toImage(screenPoint(event.clientX - left, event.clientY - top));
    stage.setView(stage.view.centredOn(at));
  }

  return (
    <div
      className="editor-minimap"
      role="img"
      aria-label="Minimap"
      hidden={!isNeeded}
      style={map.pane}
      onPointerDown={goTo}
      onPointerMove={goTo}
    >
      <canvas
        ref={canvas}
        width={Math.ceil(map.pane.width * devicePixelRatio)}
        height={Math.ceil(map.pane.height * devicePixelRatio)}
      />
      <div ref={frame} style={{ borderColor: COLOURS.yellow }} />
    </div>
  );
}

function mapOf({ draft: { width, height } }: Editor): View {
  const scale = LONGEST_SIDE_PX / Math.max(width, height);
  return View.fitting({ width, height }, { width: width * scale, height: height * scale }, 0);
}
