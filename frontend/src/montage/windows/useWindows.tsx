/** What the montage's page shows beside its tiles: the windows, and the density map under them. */
import { useMemo, useState } from "react";
import { Card } from "../../ui/layout";
import type { Overlay } from "../../viewer/ImageViewer";
import { MapNotes, useDensityMap } from "../density/DensityMap";
import { usePicture } from "../density/usePicture";
import { useSurvey } from "./useSurvey";

const MAP_OPACITY = 0.6;

export function useWindows(montage: { id: number }) {
  const windows = useSurvey("montage", montage.id);
  const [isMapped, setMapped] = useState(false);
  const density = useDensityMap(montage.id, isMapped);
  const map = isMapped ? density.data?.map : null;
  const picture = usePicture(map?.picture);
  const overlay = useMemo(
    (): Overlay => ({
      ...windows.overlay,
      drawStill(pen, view) {
        if (picture && map) {
          pen.globalAlpha = MAP_OPACITY;
          pen.drawImage(picture, ...view.toRect(map.box));
          pen.globalAlpha = 1;
        }
        windows.overlay.drawStill?.(pen, view);
      },
    }),
    [windows.overlay, picture, map],
  );
  const toggle = (
    <button className="small" aria-pressed={isMapped} onClick={() => setMapped(!isMapped)}>
      {isMapped ? "Hide" : "Show"}
    </button>
  );
  const panel = (
    <>
      {windows.panel}
      <Card title="Density map" actions={toggle}>
        {isMapped && <MapNotes query={density} />}
      </Card>
    </>
  );
  return { overlay, panel };
}
