import { expect, test } from "vitest";
import { type Montage, shortNames } from "./montage";

function named(...names: string[]): string[] {
  const montage = { tiles: names.map((name) => ({ name })) } as Montage;
  return montage.tiles.map(shortNames(montage));
}

test("tiles are named by what tells them apart", () => {
  expect(named("CS_1_OS_0069_ref_20", "CS_1_OS_0070_ref_12")).toEqual(["0069", "0070"]);
  expect(named("20140730131309-OS--063063", "20140730131407-OS--053063")).toEqual([
    "063063",
    "053063",
  ]);
  expect(named("a_0069_ref_2", "a_0069_ref_3", "a_0070_ref_3")).toEqual([
    "0069 2",
    "0069 3",
    "0070 3",
  ]);
  expect(named("superior_temporal", "inferior_temporal", "x")).toEqual([
    "superior",
    "inferior",
    "x",
  ]);
  expect(named("alone")).toEqual(["alone"]);
});
