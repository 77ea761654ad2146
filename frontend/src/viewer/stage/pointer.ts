/** Turns the mouse, pen or finger into gestures, and the wheel into zoom. */
import type { Pen } from "../drawing/canvas";
import { type ImagePoint, type ScreenPoint, distance, screenPoint } from "../geometry/coordinates";
import type { View } from "../geometry/view";
import type { Stage } from "./stage";

/** A hand that shakes by less than this has clicked, not dragged. */
const DRAG_PX = 4;
/** Someone who clicks from cell to cell is moving on before the button is up. */
const PAN_PX = 10;
const ZOOM_PER_WHEEL_PX = 0.002;
/** A trackpad's pinch arrives as a wheel with Ctrl held, in much smaller steps. */
const ZOOM_PER_PINCH_PX = 0.01;
const WHEEL_LINE_PX = 33;
const BUTTONS = ["left", "middle", "right"] as const;

export interface Press {
  at: ImagePoint;
  button: (typeof BUTTONS)[number];
  shift: boolean;
  alt: boolean;
  /** Ctrl, or Command on a Mac. */
  command: boolean;
}

/** What one press does. It ends in exactly one of `click`, `drop` and `cancel`. */
export interface Gesture {
  /** How far the pointer must go, on the screen, for a drag. */
  slackPx?: number;
  click?(): void;
  drag?(to: ImagePoint): void;
  drop?(at: ImagePoint): void;
  cancel?(): void;
  draw?(pen: Pen, view: View): void;
}

export function panning(stage: Stage, grabbed: ImagePoint, click?: () => void): Gesture {
  return {
    click,
    slackPx: click && PAN_PX,
    drag(to) {
      const { view } = stage;
      stage.setView(
        view.pannedBy((to.x - grabbed.x) * view.scale, (to.y - grabbed.y) * view.scale),
      );
    },
  };
}

interface Held {
  gesture: Gesture;
  pointerId: number;
  /** A drag stays in the pane where it began. */
  pane: ReturnType<Stage["paneAt"]>;
  from: ScreenPoint;
  dragged: boolean;
}

export class PointerInput {
  /** Whether Alt was down when the pointer last moved. */
  alt = false;
  private held: Held | null = null;

  constructor(
    private readonly stage: Stage,
    private readonly gestureFor: (press: Press) => Gesture,
  ) {
    const { element } = stage;
    element.onpointerdown = this.press;
    element.onpointermove = this.move;
    element.onpointerup = this.release;
    element.onpointercancel = this.cancel;
    element.onpointerleave = this.leave;
    element.oncontextmenu = () => false;
    element.addEventListener("wheel", this.zoom, { passive: false });
  }

  get gesture(): Gesture | null {
    return this.held?.gesture ?? null;
  }

  cancel = (): void => {
    const { gesture } = this;
    this.held = null;
    gesture?.cancel?.();
    this.stage.redraw();
  };

  private press = (event: PointerEvent): void => {
    // Ctrl-click is a Mac's right click.
    const macRightClick = event.ctrlKey && navigator.userAgent.includes("Macintosh");
    const button = macRightClick ? "right" : BUTTONS[event.button];
    if (this.held || !button) return;
    const { stage } = this;
    const { at, onScreen, pane } = this.follow(event);
    if (pane.picture !== stage.picture) {
      stage.picture = pane.picture;
      stage.changed.send();
    }
    // Or the middle button would start the browser's own scrolling.
    if (button === "middle") event.preventDefault();
    stage.element.setPointerCapture(event.pointerId);
    const { shiftKey: shift, altKey: alt, ctrlKey, metaKey, pointerId } = event;
    const gesture =
      button === "middle"
        ? panning(stage, at)
        : this.gestureFor({ at, button, shift, alt, command: ctrlKey || metaKey });
    this.held = { gesture, pointerId, pane, from: onScreen, dragged: false };
  };

  private move = (event: PointerEvent): void => {
    const { held } = this;
    if (held && held.pointerId !== event.pointerId) return;
    const { at, onScreen } = this.follow(event);
    if (!held) return;
    held.dragged ||= distance(onScreen, held.from) >= (held.gesture.slackPx ?? DRAG_PX);
    if (held.dragged) held.gesture.drag?.(at);
  };

  private release = (event: PointerEvent): void => {
    const { held } = this;
    if (held?.pointerId !== event.pointerId) return;
    const { at } = this.follow(event);
    this.held = null;
    if (held.dragged) held.gesture.drop?.(at);
    else held.gesture.click?.();
  };

  private leave = (): void => {
    this.stage.pointer = null;
    this.stage.redrawLive();
  };

  private zoom = (event: WheelEvent): void => {
    event.preventDefault();
    const { at } = this.follow(event);
    const px = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : WHEEL_LINE_PX);
    const pinch = event.ctrlKey && Math.abs(px) < 50;
    const factor = Math.exp(-px * (pinch ? ZOOM_PER_PINCH_PX : ZOOM_PER_WHEEL_PX));
    this.stage.setView(this.stage.view.zoomedBy(factor, at));
  };

  private follow(event: MouseEvent) {
    const { stage } = this;
    const pane = this.held?.pane ?? stage.paneAt(event.clientX);
    const onScreen = screenPoint(event.clientX - pane.bounds.left, event.clientY - pane.bounds.top);
    const at = stage.view.toImage(onScreen);
    this.alt = event.altKey;
    stage.pointer = { at, over: pane.picture };
    stage.steeredByKeys = false;
    stage.redrawLive();
    return { at, onScreen, pane };
  }
}
