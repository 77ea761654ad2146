import { expect, test } from "vitest";
import { batches, sorted, type Dropped } from "./dropped";

const file = (name: string, size = 10): Dropped => ({ name, file: { size } as File });

test("batches keep every file once, in order, within the limits of a request", () => {
  const files = Array.from({ length: 130 }, (_, n) => file(`${n}.tif`, n === 60 ? 5e8 : 1000));
  const sent = batches(files);
  expect(sent.flat()).toEqual(files);
  expect(sent.map((batch) => batch.length)).toEqual([50, 10, 1, 50, 19]);
});

test("an oversized file is named, and the system's clutter is not sent", () => {
  const names = ["a/.DS_Store", "__MACOSX/a/x.tif", "a/Thumbs.db", "a/~$sheet.xlsx", "a/x.tif"];
  const { wanted, refusals } = sorted([...names.map((name) => file(name)), file("big.tif", 5e9)]);
  expect(wanted.map(({ name }) => name)).toEqual(["a/x.tif"]);
  expect(refusals).toEqual(["big.tif: is over the limit of 4 GB for one file"]);
});
