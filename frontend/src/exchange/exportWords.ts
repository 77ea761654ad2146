import type { Schema } from "../api/client";

export type ExportChoices = Schema<"ExportChoices">;

export const FORMATS: Record<ExportChoices["format"], [name: string, about: string]> = {
  coneloop: ["Coneloop", "Originals, points, masks and a manifest"],
  metricks: ["Metricks", "_coords.csv files and a scale table"],
  conemapper: ["ConeMapper", "An _annotated.mat for each image"],
  imagej: ["ImageJ ROI", "A RoiSet of points for each image"],
  napari: ["napari", "A points layer for each image"],
  exact: ["EXACT", "One list of boxes, to the half pixel"],
  cvat: ["CVAT", "One XML file, CVAT for images 1.1"],
  coco: ["COCO keypoints", "One JSON file"],
  cellpose: ["Cellpose masks", "Label images, also for StarDist"],
};

export const STATUSES: Record<ExportChoices["statuses"][number], string> = {
  checked: "Checked",
  in_review: "In review",
  returned: "Returned",
  queued: "In a queue",
  unlabelled: "Unlabelled",
  skipped: "Skipped",
};
