import { expect, test } from "vitest";

import { THREE_KINDS } from "../../draft/testing";
import { keyOf } from "../../viewer/stage/keys";
import { commandGroups } from "./keyboard";

const NONE = { code: "", shiftKey: false, ctrlKey: false, metaKey: false, altKey: false };

test.each([
  ["D", { key: "d" }],
  ["D", { key: "D" }], // Caps Lock
  ["Shift+D", { key: "D", shiftKey: true }],
  ["Ctrl+Shift+Z", { key: "z", metaKey: true, shiftKey: true }],
  ["?", { key: "?", shiftKey: true }],
  ["1", { key: "1", shiftKey: true }], // a French keyboard
  ["[", { key: "[", ctrlKey: true, altKey: true }], // AltGr on a German one
  ["Ctrl++", { key: "+", ctrlKey: true }],
  ["Alt+ArrowLeft", { key: "ArrowLeft", altKey: true }],
  ["Ctrl+Z", { key: "я", code: "KeyZ", ctrlKey: true }],
  ["Z", { key: "z", code: "KeyY" }],
  ["Space", { key: " " }],
])("%s is the name of %j", (name, press) => {
  expect(keyOf({ ...NONE, ...press })).toBe(name);
});

test("no command is shut out by an earlier one that always takes its key", () => {
  const commands = Object.values(commandGroups(THREE_KINDS)).flatMap((group) =>
    Object.values(group),
  );
  const taken = new Set<string>();
  for (const { keys, available } of commands) {
    expect(keys.filter((key) => taken.has(key))).toEqual([]);
    if (!available || available.name === "canEdit") keys.forEach((key) => taken.add(key));
  }
});
