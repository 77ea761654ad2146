import { Contrast, Maximize, ZoomIn, ZoomOut } from "lucide-react";
import {
  type KeyboardEvent,
  type ReactNode,
  useEffect,
  useEffectEvent,
  useMemo,
  useRef,
  useState,
} from "react";

import { Problem } from "../ui/feedback";
import { CommandButton } from "./CommandButton";
import { Swatch } from "./Swatch";
import { LayerScene, type Layers } from "./drawing/layerScene";
import {
  type Box,
  type ImagePoint,
  boxContains,
  imageBox,
  imagePoint,
} from "./geometry/coordinates";
import type { ViewerClick } from "./layers";
import { CURVES, type Curve } from "./pixels/tone";
import { VIEW_COMMANDS, commandFor, keyOf } from "./stage/keys";
import { type Gesture, PointerInput, type Press, panning } from "./stage/pointer";
import type { Scene, Stage } from "./stage/stage";
import { useSignal, useStage } from "./stage/useStage";

/** A place that is focused is shown with its neighbours at least this far away on the screen. */
const FOCUSED_SPACING_PX = 36;

interface Focus {
  x: number;
  y: number;
  /** What must all be in view. */
  box?: Box;
}

/** Drawn over the layers. The first that has a gesture for a press takes it. */
export interface Overlay extends Partial<Scene> {
  gestureFor?(press: Press, stage: Stage): Gesture | undefined;
}

interface Props extends Layers {
  imageId: number;
  /** What a screen reader calls the picture. */
  label: string;
  /** In CSS pixels. Without it the viewer fills its parent. */
  height?: number;
  /** The view moves here whenever this is a new object. */
  focus?: Focus | null;
  /** Also called by Enter, for the middle of the view. */
  onClick?: (click: ViewerClick) => void;
  overlays?: readonly Overlay[];
  /** More controls, for the bar under the image. */
  children?: ReactNode;
}

/** An image of the open project, to look at only: pan, zoom, contrast, and layers over it. */
export function ImageViewer({ imageId, height, ...props }: Props) {
  const { stage, error } = useStage(imageId);
  return (
    <div className="viewer dark" style={{ height }}>
      <Problem error={error} />
      {stage && <StageViewer stage={stage} {...props} />}
    </div>
  );
}

/** The viewer of any stage, such as a montage's. It goes inside a `.viewer` element. */
export function StageViewer(props: Omit<Props, "imageId"> & { stage: Stage }) {
  const { stage, label, marks, lines, pins, raster, focus, onClick, overlays, children } = props;
  useSignal(stage.changed);
  const host = useRef<HTMLDivElement>(null);
  const input = useRef<PointerInput>(null);
  const [hidden, setHidden] = useState<readonly string[]>(() =>
    (lines ?? []).flatMap((layer) => (layer.hiddenAtFirst && layer.label) || []),
  );
  const [bare, setBare] = useState(false);
  const scene = useMemo(
    () => new LayerScene({ marks, lines, pins, raster }, hidden),
    [marks, lines, pins, raster, hidden],
  );

  function pick(at: ImagePoint) {
    if (!boxContains(imageBox(stage.image), at.x, at.y)) return;
    onClick?.({ x: at.x, y: at.y, mark: scene.markAt(at, stage.view) });
  }
  const gestureFor = useEffectEvent((press: Press) => {
    for (const overlay of overlays ?? []) {
      const gesture = overlay.gestureFor?.(press, stage);
      if (gesture) return gesture;
    }
    return panning(stage, press.at, () => press.button === "left" && pick(press.at));
  });
  const focusOn = useEffectEvent(({ x, y, box }: Focus) => {
    const { view } = stage;
    const scale = Math.max(view.scale, FOCUSED_SPACING_PX / scene.spacingPx(view));
    if (!box) return stage.setView(view.centredOn(imagePoint(x, y), scale));
    const all = view.showing(box);
    stage.setView(all.centredOn(all.centre, Math.min(all.scale, scale)));
  });

  useEffect(() => {
    if (host.current) stage.mount(host.current);
    input.current = new PointerInput(stage, (press) => gestureFor(press));
  }, [stage]);
  useEffect(() => {
    const all: Partial<Scene>[] = bare ? [] : [scene, ...(overlays ?? [])];
    stage.setScene({
      drawStill: (pen, view) => all.forEach((one) => one.drawStill?.(pen, view)),
      drawLive(pen, view) {
        all.forEach((one) => one.drawLive?.(pen, view));
        input.current?.gesture?.draw?.(pen, view);
      },
    });
  }, [stage, scene, overlays, bare]);
  useEffect(() => {
    if (focus) focusOn(focus);
  }, [stage, focus]);

  function onKeyDown(event: KeyboardEvent) {
    const key = keyOf(event);
    const command = commandFor(Object.values(VIEW_COMMANDS), { stage }, key);
    if (command) command.run({ stage }, key);
    else if (key === "Enter" && onClick) pick(stage.cursor);
    else if (key === "H") setBare(true);
    else return;
    event.preventDefault();
  }

  const legend = [
    ...(marks ?? []),
    ...(lines ?? []).map((layer) => ({ ...layer, shape: "line" as const })),
  ];
  const toggle = (name: string) =>
    setHidden(hidden.includes(name) ? hidden.filter((each) => each !== name) : [...hidden, name]);
  return (
    <>
      <div
        ref={host}
        className="stage-host"
        role="application"
        aria-label={label}
        tabIndex={0}
        onKeyDown={onKeyDown}
        onKeyUp={() => setBare(false)}
        onBlur={() => setBare(false)}
      >
        {stage.picture.tiles.failing && <p className="stage-note">Waiting for the server…</p>}
      </div>
      <div className="viewer-bar row spread">
        <div className="row">
          {legend.map(
            ({ label: name, colour, shape }) =>
              name && (
                <button
                  type="button"
                  key={name}
                  className="quiet small"
                  aria-pressed={!hidden.includes(name)}
                  onClick={() => toggle(name)}
                >
                  <Swatch colour={colour} shape={shape} /> {name}
                </button>
              ),
          )}
        </div>
        {children}
        <ViewerControls stage={stage} />
      </div>
    </>
  );
}

function ViewerControls({ stage }: { stage: Stage }) {
  const { picture } = stage;
  const target = { stage };
  return (
    <div className="row">
      {stage.pictures.length > 1 && (
        <button
          type="button"
          className="small"
          title="Next channel (C)"
          onClick={() => stage.flipChannel()}
        >
          {picture.name}
        </button>
      )}
      <select
        className="small"
        aria-label="Brightness curve"
        value={picture.tone.curve}
        onChange={(event) => {
          picture.adjust({ curve: event.target.value as Curve });
          stage.refresh();
        }}
      >
        {CURVES.map((curve) => (
          <option key={curve}>{curve}</option>
        ))}
      </select>
      <CommandButton command={VIEW_COMMANDS.autoContrast} target={target} icon={Contrast} />
      <CommandButton command={VIEW_COMMANDS.zoomOut} target={target} icon={ZoomOut} />
      <CommandButton command={VIEW_COMMANDS.zoomIn} target={target} icon={ZoomIn} />
      <CommandButton command={VIEW_COMMANDS.fit} target={target} icon={Maximize} />
    </div>
  );
}
