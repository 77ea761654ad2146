import type { CellKind } from "../../api/context";
import { type Command, commandFor, keyOf } from "../../viewer/stage/keys";
import type { Editor } from "../editor";
import { CHECKING, PAGE } from "./checking";
import { DISPLAY, VIEWING } from "./display";
import { kindCommands } from "./kinds";
import { type EditorCommands, MARKING, TOOLS } from "./marking";

/** Where two commands share a key, the first that is available runs. */
export const commandGroups = (kinds: readonly CellKind[]): Record<string, EditorCommands> => ({
  Marking: MARKING,
  Tools: TOOLS,
  "Kinds of cell": kindCommands(kinds),
  Checking: CHECKING,
  View: VIEWING,
  Display: DISPLAY,
  Image: PAGE,
});

/** In the middle of a drag, most commands would pull the ground from under it. */
const DURING_A_DRAG: Command<Editor>[] = [MARKING.escape, DISPLAY.hide];

/** Runs the editor's commands from anywhere on the page, until the returned function is called. */
export function listenToKeys(editor: Editor): () => void {
  const commands = Object.values(commandGroups(editor.kinds)).flatMap((group) =>
    Object.values(group),
  );
  const held = new Map<string, Command<Editor>>();
  const release = (code: string) => {
    held.get(code)?.release?.(editor);
    held.delete(code);
  };
  const press = (event: KeyboardEvent) => {
    const key = keyOf(event);
    const command = commandFor(commands, editor, key);
    if (!command || belongsToPage(event.target, event.key)) return;
    event.preventDefault();
    if (editor.input.gesture && !DURING_A_DRAG.includes(command)) return;
    if (event.repeat && !command.repeats) return;
    if (!event.repeat) command.hold?.(editor);
    held.set(event.code, command);
    command.run(editor, key);
  };
  const listening = new AbortController();
  const { signal } = listening;
  window.addEventListener("keydown", press, { signal });
  window.addEventListener("keyup", ({ code }) => release(code), { signal });
  // A key that is let go in another window is never heard of again.
  window.addEventListener("blur", () => [...held.keys()].forEach(release), { signal });
  return () => listening.abort();
}

/** Dialogs and text fields keep all their keys, and other controls those that work them. */
function belongsToPage(target: EventTarget | null, key: string): boolean {
  if (document.querySelector("dialog[open]")) return true;
  if (!(target instanceof Element)) return false;
  if (target.matches("textarea, select, input:not([type=range], [type=radio], [type=checkbox])")) {
    return true;
  }
  const worksControls = key === "Enter" || key === " " || key.startsWith("Arrow");
  return worksControls && target.matches("a, button, input, summary");
}
