import { expect, test } from "vitest";

import { DraftDocument } from "../draft/document";
import { THREE_KINDS, lattice } from "../draft/testing";
import { Mosaic } from "./mosaic";

test("each of three kinds is counted apart from the marks that are outside or deleted", () => {
  const draft = new DraftDocument(lattice(), 100, 100, true, () => {});
  const mosaic = new Mosaic(draft, THREE_KINDS);
  draft.subscribe((change) => mosaic.follow(change));
  const counts = () => [...THREE_KINDS.map(({ code }) => mosaic.count(code)), mosaic.outside];

  draft.setKind([1, 2, 3], THREE_KINDS[2].code);
  draft.remove([4]);
  expect(counts()).toEqual([2, 0, 3, 0]);
  draft.addOutline({
    part: "ungradable",
    corners: [
      [0, 0],
      [15, 0],
      [15, 99],
      [0, 99],
    ],
  });
  expect(counts()).toEqual([2, 0, 2, 1]);
});
