/** A snapshot is a little-endian uint32, that many bytes of JSON, and then the points' columns. */
import { Columns } from "./columns";
import type { Snapshot } from "./protocol";
import { DraftState } from "./state";
import type { Checklist, KindName, Outline } from "./types";

interface Header {
  revision: number;
  outlines: { id: number; outline: Outline }[];
  kinds: KindName[];
  ticked: Partial<Record<Checklist, string[]>>;
}

export function readSnapshot(buffer: ArrayBuffer): Snapshot {
  const length = new DataView(buffer).getUint32(0, true);
  const header = JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 4, length))) as Header;
  const state = new DraftState(
    new Columns(buffer, 4 + length),
    new Map(header.outlines.map(({ id, outline }) => [id, outline])),
    header.kinds,
    { squares: new Set(header.ticked.squares), doubts: new Set(header.ticked.doubts) },
  );
  return { revision: header.revision, state };
}
