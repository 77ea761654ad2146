/** Where a new mark goes. */
import type { CellKind } from "../api/context";
import type { Draft, Kind } from "../draft/types";
import { type ImagePoint, clampToImage } from "../viewer/geometry/coordinates";
import type { Picture } from "../viewer/pixels/picture";
import type { Stage } from "../viewer/stage/stage";
import { type Look, lobesAt, lobesByTexture, snapped } from "./geometry/snap";
import type { Mosaic } from "./mosaic";
import type { Preferences } from "./preferences";

/** What snapping looks at: the pixels on show, the marks around, and whether it is switched on. */
export interface MarkedImage {
  readonly stage: Stage;
  readonly draft: Draft;
  readonly kinds: readonly CellKind[];
  readonly mosaic: Mosaic;
  readonly preferences: Preferences;
}

/** The centre of the cell at `at`, unless snapping is off or that cell has its mark already. */
export function placeFor(image: MarkedImage, at: ImagePoint, kind: Kind, alt = false): ImagePoint {
  const { mosaic, preferences, draft } = image;
  if (preferences.snap === alt) return clampToImage(at, draft);
  const picture = pictureToSnapTo(image, kind);
  const sample = picture.tiles.sampler(0);
  const spacingPx = mosaic.spacingNear(at, kind);
  let looks: Look[] = [image.kinds[kind].is_dark ? "hole" : "spot"];
  if (picture.tiles.channel.modality === "split") {
    const marks = mosaic.neighbours(at, kind).map(({ slot }) => mosaic.positionOf(slot));
    looks = spacingPx ? [lobesAt(sample, marks, spacingPx)] : lobesByTexture(sample, at);
  }
  // Among rods a cone is a small spot, however far off the next cone is.
  const ownPx = looks[0] === "spot" ? spacingPx && mosaic.spacingNear(at) : spacingPx;
  const centre = snapped(sample, at, looks, ownPx ? [ownPx] : image.kinds[kind].spacings_px);
  const taken = mosaic.idAt(centre, Math.max(1.5, 0.4 * (mosaic.spacingNear(at) ?? 0))) !== null;
  return clampToImage(taken ? at : centre, draft);
}

/** The channel in sight; but some kinds, such as rods, show in one channel only. */
function pictureToSnapTo({ stage, kinds }: MarkedImage, kind: Kind): Picture {
  const own = stage.shown.find(({ tiles }) => tiles.channel.modality === kinds[kind].only_in);
  return own ?? stage.pointer?.over ?? stage.picture;
}
