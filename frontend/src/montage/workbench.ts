import type { ReactNode } from "react";
import type { Overlay } from "../viewer/ImageViewer";
import type { Stage } from "../viewer/stage/stage";
import type { Montage, PlacedTile } from "./montage";

/** What the page's features share. */
export interface Workbench {
  montage: Montage;
  stage: Stage;
  chosen: PlacedTile | undefined;
  choose(tile: PlacedTile | undefined): void;
  /** Brings tiles into view, and chooses the first. */
  show(tiles: readonly PlacedTile[]): void;
}

/** One thing to do on the page: what it draws and how it takes the pointer, and its card. */
export interface Feature {
  overlay: Overlay;
  panel: ReactNode;
}
