import { useEffect, useEffectEvent, useRef, useState } from "react";
import { imagePoint } from "../viewer/geometry/coordinates";
import { View } from "../viewer/geometry/view";
import { Stage } from "../viewer/stage/stage";
import "../viewer/stage/stage.css";
import { MAIN_PIECE, type Montage, placedTiles, tileOf, useAddressOf } from "./montage";

interface Shown {
  stage: Stage;
  montage: Montage;
}

/** A stage for the montage's picture. A new picture keeps the channel, and the retina in view. */
export function useMontageStage(montage: Montage): Stage | null {
  const address = useAddressOf(montage);
  const { pixels, picture_key: key } = montage;
  const [stage, setStage] = useState<Stage | null>(null);
  const last = useRef<Shown>(null);
  const takeOver = useEffectEvent((opened: Stage) => {
    if (last.current) carryOver(last.current, { stage: opened, montage });
    last.current = { stage: opened, montage };
  });
  useEffect(() => {
    if (!pixels) return;
    const opened = new Stage(address, pixels);
    takeOver(opened);
    setStage(opened);
    return () => {
      opened.close();
      setStage(null);
    };
  }, [address, pixels, key]);
  return stage;
}

function carryOver(from: Shown, to: Shown): void {
  const { view, picture } = from.stage;
  to.stage.picture =
    to.stage.pictures.find(({ name }) => name === picture.name) ?? to.stage.picture;
  to.stage.picture.adjust(picture.tone);
  for (const { image_id, place } of view.isFitted ? [] : placedTiles(from.montage, MAIN_PIECE)) {
    const now = tileOf(to.montage, image_id)?.place;
    if (!now) continue;
    const [dx, dy] = now.centre.map((at, axis) => at - place.centre[axis]);
    const centre = imagePoint(view.centre.x + dx, view.centre.y + dy);
    to.stage.view = View.fitting(to.stage.image, view.pane).centredOn(centre, view.scale);
    return;
  }
}
