import { ESLint } from "eslint";
import { expect, test } from "vitest";

/** The import rules that a real file breaks, were it to hold only this line. */
async function brokenBy(filePath, line) {
  const [{ messages }] = await new ESLint().lintText(line, { filePath });
  return messages.map(({ ruleId }) => ruleId).filter((rule) => rule.startsWith("imports/"));
}

test.each([
  ["src/editor/mosaic.ts", 'import { Editor } from "./editor";', ["imports/no-cycles"]],
  ["src/editor/mosaic.ts", 'import type { Editor } from "./editor";', ["imports/no-cycles"]],
  ["src/editor/mosaic.ts", 'export * from "./EditorPage";', ["imports/no-cycles"]],
  ["src/editor/mosaic.ts", 'await import("./open");', ["imports/no-cycles"]],
  ["src/viewer/Swatch.tsx", 'import "../editor/geometry/snap";', ["imports/layers"]],
  ["src/exchange/dropped.ts", 'import "../editor/geometry/snap";', ["imports/layers"]],
  ["src/unlisted/page.ts", 'import "../api/client";', ["imports/layers"]],
  ["src/editor/mosaic.ts", 'import "../viewer/colours";', []],
])("%s with %s breaks %j", { timeout: 60_000 }, async (file, line, rules) => {
  expect(await brokenBy(file, line)).toEqual(rules);
});
