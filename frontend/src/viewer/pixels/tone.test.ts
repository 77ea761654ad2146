import { expect, test } from "vitest";

import { type Tone, painterFor } from "./tone";

function greys(samples: number[], tone: Partial<Tone>): number[] {
  const rgba = new Uint32Array(samples.length);
  painterFor({ black: 0, white: 100, curve: "linear", gamma: 0.5, ...tone })(samples, rgba);
  return [...rgba].map((pixel) => pixel & 0xff);
}

test("a narrow range of a 16-bit image gets all the greys", () => {
  const samples = [0, 40_000, 40_001, 40_002, 40_003, 65_535];
  expect(greys(samples, { black: 40_000, white: 40_003 })).toEqual([0, 0, 85, 170, 255, 255]);
});

test("log and gamma lift dim values, and leave black and white alone", () => {
  expect(greys([0, 16, 100], { curve: "gamma" })).toEqual([0, 102, 255]);
  expect(greys([0, 16, 100], { curve: "log" })).toEqual([0, 130, 255]);
});
