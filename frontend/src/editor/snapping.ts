/** Where a new mark goes. */
import { type Draft, Kind } from "../draft/types";
import { type ImagePoint, clampToImage } from "../viewer/geometry/coordinates";
import type { Picture } from "../viewer/pixels/picture";
import type { Stage } from "../viewer/stage/stage";
import { LOBED_LOOKS, type Look, lobesAt, snapped } from "./geometry/snap";
import type { Mosaic } from "./mosaic";
import type { Preferences } from "./preferences";

/** What snapping looks at: the pixels on show, the marks around, and whether it is switched on. */
export interface MarkedImage {
  readonly stage: Stage;
  readonly draft: Draft;
  readonly mosaic: Mosaic;
  readonly preferences: Preferences;
}

/** Tried in turn where the marks around are too few to give the cells' size. */
const POSSIBLE_SPACINGS_PX = { [Kind.cone]: [5, 7, 10, 14, 20], [Kind.rod]: [4, 6] };

/** The centre of the cell at `at`, unless snapping is off or that cell has its mark already. */
export function placeFor(image: MarkedImage, at: ImagePoint, kind: Kind, alt = false): ImagePoint {
  const { mosaic, preferences, draft } = image;
  if (preferences.snap === alt) return clampToImage(at, draft);
  const picture = pictureToSnapTo(image, kind);
  const sample = picture.tiles.sampler(0);
  const spacingPx = mosaic.spacingNear(at, kind);
  let looks: Look[] = ["spot"];
  if (picture.tiles.channel.modality === "split") {
    const marks = mosaic.neighbours(at, kind).map(({ slot }) => mosaic.positionOf(slot));
    looks = spacingPx ? [lobesAt(sample, marks, spacingPx)] : LOBED_LOOKS;
  }
  // Among rods a cone is a small spot, however far off the next cone is.
  const ownPx = looks[0] === "spot" ? spacingPx && mosaic.spacingNear(at) : spacingPx;
  const centre = snapped(sample, at, looks, ownPx ? [ownPx] : POSSIBLE_SPACINGS_PX[kind]);
  const taken = mosaic.idAt(centre, Math.max(1.5, 0.4 * (mosaic.spacingNear(at) ?? 0))) !== null;
  return clampToImage(taken ? at : centre, draft);
}

/** The channel in sight; but rods show in confocal light only. */
function pictureToSnapTo({ stage }: MarkedImage, kind: Kind): Picture {
  const confocal = stage.shown.find(({ tiles }) => tiles.channel.modality === "confocal");
  return (kind === Kind.rod && confocal) || (stage.pointer?.over ?? stage.picture);
}
