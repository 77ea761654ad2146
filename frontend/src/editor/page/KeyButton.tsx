import type { ComponentProps } from "react";

import { type Command, isAvailable } from "../../viewer/stage/keys";
import type { Editor } from "../editor";

interface Props extends ComponentProps<"button"> {
  editor: Editor;
  command: Command<Editor>;
}

/** A button with words on it, and the key that does the same. */
export function KeyButton({ editor, command, children, disabled, ...button }: Props) {
  const [key] = command.keys;
  return (
    <button
      {...button}
      disabled={disabled || !isAvailable(command, editor)}
      onClick={() => command.run(editor, key)}
    >
      {children} <KeyHint command={command} />
    </button>
  );
}

export function KeyHint({ command }: { command: Command<Editor> }) {
  return <kbd aria-hidden>{command.keys[0].replace("Shift+", "⇧").replace("Escape", "Esc")}</kbd>;
}
