/** Commands as objects: each has its keys, and the words that the list of keys shows. */
import { View } from "../geometry/view";
import type { Stage } from "./stage";

const ZOOM_STEP = 1.5;
const PAN_STEP_PX = 48;
const FINE_PAN_STEP_PX = 4;

export interface Command<Target> {
  label: string;
  /** As `keyOf` spells them. The first is the one that buttons show. */
  keys: readonly string[];
  /** Whether holding the key down runs it again and again. */
  repeats?: boolean;
  available?(target: Target): boolean;
  run(target: Target, key: string): void;
  /** Called once when the key goes down, and once when it comes up. */
  hold?(target: Target): void;
  release?(target: Target): void;
}

type KeyPress = Pick<KeyboardEvent, "key" | "code" | "shiftKey" | "ctrlKey" | "metaKey" | "altKey">;

/** Such as "D", "Shift+D", "Ctrl+Z" (Command on a Mac), "?" and "ArrowUp". */
export function keyOf({ key: typed, code, shiftKey, ctrlKey, metaKey, altKey }: KeyPress): string {
  // A Cyrillic or Greek layout has its commands where the Latin letters are printed.
  const key = /^(?![a-zA-Z])\p{L}$/u.test(typed) && code.startsWith("Key") ? code.slice(3) : typed;
  // Which signs need Shift or AltGr depends on the keyboard's layout.
  const isSign = /^[^\p{L} ]$/u.test(key);
  const name = key === " " ? "Space" : key.length === 1 ? key.toUpperCase() : key;
  return [
    (metaKey || (ctrlKey && !(altKey && isSign))) && "Ctrl",
    altKey && !isSign && "Alt",
    shiftKey && !isSign && "Shift",
    name,
  ]
    .filter(Boolean)
    .join("+");
}

export function commandFor<Target>(commands: Command<Target>[], target: Target, key: string) {
  return commands.find((command) => command.keys.includes(key) && isAvailable(command, target));
}

export function isAvailable<Target>(command: Command<Target>, target: Target): boolean {
  return command.available?.(target) ?? true;
}

const DIRECTIONS: Record<string, [number, number]> = {
  ArrowLeft: [-1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
  ArrowRight: [1, 0],
};

export const ARROW_KEYS = Object.keys(DIRECTIONS).flatMap((key) => [key, `Shift+${key}`]);

export function arrowStep(key: string, plain: number, withShift: number): [number, number] {
  const [dx, dy] = DIRECTIONS[key.replace("Shift+", "")];
  const step = key.startsWith("Shift+") ? withShift : plain;
  return [dx * step, dy * step];
}

/** The commands that the editor and the read-only viewer share. */
export const VIEW_COMMANDS = {
  zoomIn: {
    label: "Zoom in",
    keys: ["+", "="],
    repeats: true,
    run: ({ stage }) => stage.setView(stage.view.zoomedBy(ZOOM_STEP, stage.cursor)),
  },
  zoomOut: {
    label: "Zoom out",
    keys: ["-"],
    repeats: true,
    run: ({ stage }) => stage.setView(stage.view.zoomedBy(1 / ZOOM_STEP, stage.cursor)),
  },
  fit: {
    label: "Show the whole image",
    keys: ["F", "0"],
    run: ({ stage }) => stage.setView(View.fitting(stage.image, stage.view.pane)),
  },
  pan: {
    label: "Pan, with nothing selected (Shift: finely)",
    keys: ARROW_KEYS,
    repeats: true,
    run: ({ stage }, key) => stage.steer(...arrowStep(key, PAN_STEP_PX, FINE_PAN_STEP_PX)),
  },
  autoContrast: {
    label: "Auto-contrast for what is in view",
    keys: ["I"],
    run: ({ stage }) => {
      for (const picture of stage.shown) picture.fitContrastTo(stage.view);
      stage.refresh();
    },
  },
  flipChannel: {
    label: "Next channel",
    keys: ["C"],
    available: ({ stage }) => stage.pictures.length > 1,
    run: ({ stage }) => stage.flipChannel(),
  },
} satisfies Record<string, Command<{ stage: Stage }>>;
