import { useKindNouns } from "../api/context";
import { Notice } from "../ui/feedback";
import { counted, fixed } from "../ui/format";
import { Stat } from "../ui/layout";
import type { Dashboard } from "./figures";

/** The corrections that the current model's proposals are expected to need. */
export function Forecast({ forecast }: Pick<Dashboard, "forecast">) {
  const nouns = useKindNouns();
  if (!forecast) return null;
  const cells = forecast.kinds.length === 1 ? nouns[forecast.kinds[0]] : "cells";
  return (
    <Stat
      label="Expected next round"
      value={fixed(forecast.per_100_cells, 1)}
      note={`corrections per 100 ${cells}${forecast.corrected_images ? "" : ", by the test images"}`}
    />
  );
}

/** Says whether the latest labels made the model better. */
export function GradingProgress({ progress }: Pick<Dashboard, "progress">) {
  const nouns = useKindNouns();
  if (!progress) return null;
  const images = counted(progress.added_images, "training image");
  const [before, now] = [progress.f1_before, progress.f1_now].map((f1) => fixed(f1, 4));
  const f1 = `F1 for ${nouns[progress.kind]}`;
  return progress.trend === "stopped" ? (
    <Notice>
      <strong>More grading has stopped helping the model.</strong> With the last {images}, its best{" "}
      {f1} is {now}, against {before} without them. Go on only for the checked points themselves, or
      with images of another sort.
    </Notice>
  ) : (
    <Notice>
      <strong>Grading is still helping.</strong> The last {images} raised {f1} from {before} to{" "}
      {now}.
    </Notice>
  );
}
