import { expect, test } from "vitest";

import { imagePoint } from "../../viewer/geometry/coordinates";
import { type Outline, distanceToStroke, gradedTest, outlineContains, outlineOf } from "./outlines";

const square = (from: number, to: number) =>
  outlineOf({ left: from, top: from, right: to, bottom: to });

test("a concave outline leaves out its notch", () => {
  const corners = [0, 0, 10, 0, 10, 10, 5, 3, 0, 10];
  const notched: Outline = [0, 2, 4, 6, 8].map((at) => [corners[at], corners[at + 1]]);
  expect([outlineContains(notched, 5, 2), outlineContains(notched, 5, 8)]).toEqual([true, false]);
});

test("a lasso that goes round twice has no hole", () => {
  expect(outlineContains([...square(0, 10), ...square(2, 8)], 5, 5)).toBe(true);
});

test("the graded region is its outlines, less the ungradable ones", () => {
  const isGraded = gradedTest({
    graded: [square(0, 10), square(20, 30)],
    ungradable: [square(4, 6)],
  });
  expect([2, 5, 15, 25].map((at) => isGraded(at, at))).toEqual([true, false, false, true]);
});

test("without a graded outline, all but the ungradable parts is graded", () => {
  const isGraded = gradedTest({ graded: [], ungradable: [square(4, 6)] });
  expect([2, 5].map((at) => isGraded(at, at))).toEqual([true, false]);
});

test("a stroke reaches along its whole length, and round its ends", () => {
  const [from, to] = [imagePoint(0, 0), imagePoint(10, 0)];
  expect(distanceToStroke(imagePoint(5, 2), from, to)).toBe(2);
  expect(distanceToStroke(imagePoint(13, 4), from, to)).toBe(5);
  expect(distanceToStroke(imagePoint(3, 4), from, from)).toBe(5);
});
