/** Where a new mark goes. */
import { Kind } from "../../draft/types";
import type { Editor } from "../editor";
import {
  type ImagePoint,
  boxContains,
  clampToImage,
  distance,
  imageBox,
} from "../geometry/coordinates";
import { type Look, lobesAt, snapped } from "../geometry/snap";
import type { Picture } from "../pixels/picture";

/** Tried in turn where the marks around are too few to give the cells' size. */
const POSSIBLE_SPACINGS_PX = { [Kind.cone]: [5, 7, 10, 14, 20], [Kind.rod]: [4, 6] };

/** On the screen. A second click this near to the last is a double click, not another cell. */
const SAME_CLICK_PX = 5;

/** The centre of the cell at `at`, unless snapping is off or that cell has its mark already. */
export function placeFor(editor: Editor, at: ImagePoint, kind: Kind, alt = false): ImagePoint {
  const { mosaic, preferences, draft } = editor;
  if (preferences.snap === alt) return clampToImage(at, draft);
  const picture = pictureToSnapTo(editor, kind);
  const sample = picture.tiles.sampler(0);
  const spacingPx = mosaic.spacingNear(at, kind);
  let looks: Look[] = ["spot"];
  if (picture.tiles.channel.modality === "split") {
    const marks = mosaic.neighbours(at, kind).map(({ slot }) => mosaic.positionOf(slot));
    looks = spacingPx ? [lobesAt(sample, marks, spacingPx)] : ["bright-right", "bright-left"];
  }
  // Among rods a cone is a small spot, however far off the next cone is.
  const ownPx = looks[0] === "spot" ? spacingPx && mosaic.spacingNear(at) : spacingPx;
  const centre = snapped(sample, at, looks, ownPx ? [ownPx] : POSSIBLE_SPACINGS_PX[kind]);
  const taken = mosaic.idAt(centre, Math.max(1.5, 0.4 * (mosaic.spacingNear(at) ?? 0))) !== null;
  return clampToImage(taken ? at : centre, draft);
}

export function addAt(editor: Editor, at: ImagePoint, alt: boolean): void {
  const { draft, newKind, lastClick: last, stage } = editor;
  if (!boxContains(imageBox(draft), at.x, at.y)) return editor.select([]);
  const again = last?.alt === alt && distance(at, last.at) * stage.view.scale < SAME_CLICK_PX;
  if (again && draft.points.get(last.mark)) return editor.select([last.mark]);
  const { x, y } = placeFor(editor, at, newKind, alt);
  editor.lastClick = { at, alt, mark: draft.add(x, y, newKind) };
  editor.select([editor.lastClick.mark]);
}

/** The channel in sight; but rods show in confocal light only. */
function pictureToSnapTo({ stage }: Editor, kind: Kind): Picture {
  const confocal = stage.shown.find(({ tiles }) => tiles.channel.modality === "confocal");
  return (kind === Kind.rod && confocal) || (stage.pointer?.over ?? stage.picture);
}
