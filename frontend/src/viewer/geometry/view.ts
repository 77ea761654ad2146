import {
  type Box,
  type ImagePoint,
  type ScreenPoint,
  type Size,
  centreOf,
  clamp,
  clampToImage,
  imageBox,
  imagePoint,
  screenPoint,
} from "./coordinates";

const LARGEST_SCALE = 64;
const FIT_MARGIN_PX = 10;

/** Which part of an image a pane shows. Immutable: each movement gives a new view. */
export class View {
  private constructor(
    readonly image: Size,
    readonly pane: Size,
    readonly centre: ImagePoint,
    /** Screen pixels for each image pixel. */
    readonly scale: number,
  ) {}

  static fitting(image: Size, pane: Size, marginPx = FIT_MARGIN_PX): View {
    const whole = imageBox(image);
    return new View(image, pane, centreOf(whole), scaleToFit(whole, pane, marginPx));
  }

  get isFitted(): boolean {
    const fitted = View.fitting(this.image, this.pane);
    return (
      this.scale === fitted.scale &&
      this.centre.x === fitted.centre.x &&
      this.centre.y === fitted.centre.y
    );
  }

  get visible(): Box {
    const { x: left, y: top } = this.toImage(screenPoint(0, 0));
    const { x: right, y: bottom } = this.toImage(screenPoint(this.pane.width, this.pane.height));
    return { left, top, right, bottom };
  }

  screenX(x: number): number {
    return (x - this.centre.x) * this.scale + this.pane.width / 2;
  }

  screenY(y: number): number {
    return (y - this.centre.y) * this.scale + this.pane.height / 2;
  }

  toScreen(at: ImagePoint): ScreenPoint {
    return screenPoint(this.screenX(at.x), this.screenY(at.y));
  }

  /** As the canvas's rectangle methods take it. */
  toRect(box: Box): [x: number, y: number, width: number, height: number] {
    return [
      this.screenX(box.left),
      this.screenY(box.top),
      (box.right - box.left) * this.scale,
      (box.bottom - box.top) * this.scale,
    ];
  }

  toImage(at: ScreenPoint): ImagePoint {
    return imagePoint(
      (at.x - this.pane.width / 2) / this.scale + this.centre.x,
      (at.y - this.pane.height / 2) / this.scale + this.centre.y,
    );
  }

  /** The centre stays on the image, so that the image cannot be lost off the screen. */
  centredOn(at: ImagePoint, scale = this.scale): View {
    return new View(this.image, this.pane, clampToImage(at, this.image), this.allowed(scale));
  }

  showing(box: Box): View {
    return this.centredOn(centreOf(box), scaleToFit(box, this.pane));
  }

  pannedBy(dxScreen: number, dyScreen: number): View {
    const { x, y } = this.centre;
    return this.centredOn(imagePoint(x - dxScreen / this.scale, y - dyScreen / this.scale));
  }

  /** What lies at `anchor` stays where it is on the screen. */
  zoomedBy(factor: number, anchor = this.centre): View {
    const scale = this.allowed(this.scale * factor);
    const pull = this.scale / scale;
    const { x, y } = this.centre;
    return this.centredOn(
      imagePoint(anchor.x + (x - anchor.x) * pull, anchor.y + (y - anchor.y) * pull),
      scale,
    );
  }

  resized(pane: Size): View {
    if (this.isFitted) return View.fitting(this.image, pane);
    return new View(this.image, pane, this.centre, this.scale);
  }

  private allowed(scale: number): number {
    const fitted = scaleToFit(imageBox(this.image), this.pane);
    return clamp(scale, fitted / 2, Math.max(LARGEST_SCALE, fitted));
  }
}

function scaleToFit(box: Box, pane: Size, marginPx = FIT_MARGIN_PX): number {
  const room = (side: number) => Math.max(1, side - 2 * marginPx);
  return Math.min(
    room(pane.width) / (box.right - box.left),
    room(pane.height) / (box.bottom - box.top),
  );
}
