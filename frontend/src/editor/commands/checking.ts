import type { Command } from "../../viewer/stage/keys";
import type { Editor, PageRequest } from "../editor";
import { checkAndGoOn, toggleSquare } from "../tools/squares";
import { type EditorCommands, canEdit } from "./marking";

const isWalking = (editor: Editor) => canEdit(editor) && editor.walk.place !== null;

export const CHECKING = {
  nextDoubt: {
    label: "Next doubtful place",
    keys: ["D"],
    available: canEdit,
    run: ({ walk }) => walk.next(),
  },
  lastDoubt: {
    label: "Previous doubtful place",
    keys: ["Shift+D"],
    available: isWalking,
    run: ({ walk }) => walk.back(),
  },
  accept: {
    label: "Yes, there is a cell here",
    keys: ["Y"],
    available: isWalking,
    run: ({ walk }) => walk.answer(true),
  },
  reject: {
    label: "No, there is none",
    keys: ["N"],
    available: isWalking,
    run: ({ walk }) => walk.answer(false),
  },
  grid: {
    label: "Grid of checked squares",
    keys: ["Q"],
    run: (editor) => editor.prefer({ grid: !editor.preferences.grid }),
  },
  nextSquare: {
    label: "Check this square and go to the next",
    keys: ["X"],
    available: canEdit,
    run: checkAndGoOn,
  },
  toggleSquare: {
    label: "Check or uncheck the square at the pointer",
    keys: ["Shift+X"],
    available: canEdit,
    run: toggleSquare,
  },
} satisfies EditorCommands;

const asking = (what: PageRequest, label: string, key: string): Command<Editor> => ({
  label,
  keys: [key],
  run: ({ host }) => host.request(what),
});

export const PAGE = {
  submit: { ...asking("submit", "Submit and go to the next image", "Enter"), available: canEdit },
  skip: { ...asking("skip", "Skip the image as ungradable", "Shift+U"), available: canEdit },
  history: asking("history", "History of this image", "Shift+H"),
  panel: {
    label: "Side panel",
    keys: ["Shift+P"],
    run(editor) {
      editor.prefer({ panel: !editor.isPanelShown });
      editor.set({ hasUnreadMessage: false });
    },
  },
  save: {
    label: "Saving needs no key",
    keys: ["Ctrl+S"],
    available: canEdit,
    run: (editor) => editor.say("Every edit is saved as you make it. Enter submits the image."),
  },
  keys: asking("keys", "List the keys", "?"),
} satisfies EditorCommands;
