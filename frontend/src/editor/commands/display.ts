import { clamp } from "../../viewer/geometry/coordinates";
import { CURVES, GAMMA_RANGE } from "../../viewer/pixels/tone";
import { VIEW_COMMANDS } from "../../viewer/stage/keys";
import type { Editor } from "../editor";
import { CELL_VIEWS, following } from "../preferences";
import { resizeBand } from "../tools/regions";
import { type EditorCommands, canEdit } from "./marking";

const STEP = 1.15;
const hasChannels = ({ stage }: Editor) => stage.pictures.length > 1;
const { zoomIn, zoomOut, fit, pan, autoContrast, flipChannel } = VIEW_COMMANDS;

export const VIEWING = {
  zoomIn,
  zoomOut,
  fit,
  pan,
  grab: {
    label: "Hold to pan with any tool",
    keys: ["Space"],
    run: (editor) => editor.set({ grabbing: true }),
    release: (editor) => editor.set({ grabbing: false }),
  },
  flipChannel: {
    ...flipChannel,
    run(editor) {
      editor.stage.flipChannel();
      editor.prefer({ sideBySide: false });
    },
  },
  sideBySide: {
    label: "Channels side by side",
    keys: ["Shift+C"],
    available: hasChannels,
    run: (editor) => editor.prefer({ sideBySide: !editor.preferences.sideBySide }),
  },
} satisfies EditorCommands;

export const DISPLAY = {
  hide: {
    label: "Hold to hide the marks",
    keys: ["H"],
    run: (editor) => editor.set({ marksHidden: true }),
    release: (editor) => editor.set({ marksHidden: false }),
  },
  colouring: {
    label: "Colour the marks another way",
    keys: ["P"],
    run: (editor) => editor.prefer({ colouring: following(editor.colourings, editor.colouring) }),
  },
  size: {
    label: "Smaller or larger marks, eraser or band",
    keys: ["[", "]"],
    repeats: true,
    run(editor, key) {
      const { markSize, eraserPx } = editor.preferences;
      const factor = key === "[" ? 1 / STEP : STEP;
      if (editor.tool === "eraser") editor.prefer({ eraserPx: clamp(eraserPx * factor, 4, 200) });
      else if (editor.chosen.line && canEdit(editor)) resizeBand(editor, factor);
      else editor.prefer({ markSize: clamp(markSize * factor, 0.4, 2.5) });
    },
  },
  cells: {
    label: "Voronoi cells: outline, area, sides",
    keys: ["V"],
    run: (editor) => editor.prefer({ cells: following(CELL_VIEWS, editor.preferences.cells) }),
  },
  curve: {
    label: "Linear, log or gamma",
    keys: ["T"],
    run: (editor) => editor.prefer({ curve: following(CURVES, editor.preferences.curve) }),
  },
  autoContrast,
  fullRange: {
    label: "Show the full range of values",
    keys: ["Shift+I"],
    run({ stage }) {
      for (const picture of stage.shown) {
        const { lowest, highest } = picture.tiles.channel;
        picture.adjust({ black: lowest, white: highest });
      }
      stage.refresh();
    },
  },
  brightness: {
    label: "Darker or brighter",
    keys: [",", "."],
    repeats: true,
    run({ stage }, key) {
      const { black, white } = stage.picture.tone;
      stage.picture.adjust({ white: black + (white - black) * (key === "," ? STEP : 1 / STEP) });
      stage.refresh();
    },
  },
  gamma: {
    label: "Lower or higher gamma",
    keys: ["<", ">"],
    repeats: true,
    run(editor, key) {
      const gamma = editor.preferences.gamma + (key === "<" ? -0.05 : 0.05);
      editor.prefer({ curve: "gamma", gamma: clamp(gamma, ...GAMMA_RANGE) });
    },
  },
  smooth: {
    label: "Smooth or square pixels",
    keys: ["O"],
    run: (editor) => editor.prefer({ smooth: !editor.preferences.smooth }),
  },
} satisfies EditorCommands;
