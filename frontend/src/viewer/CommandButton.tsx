import type { LucideIcon } from "lucide-react";

import { type Command, isAvailable } from "./stage/keys";

interface Props<Target> {
  command: Command<Target>;
  target: Target;
  icon: LucideIcon;
  pressed?: boolean;
}

/** An icon that runs a command, and names its key when pointed at. */
export function CommandButton<Target>({ command, target, icon: Icon, pressed }: Props<Target>) {
  const [key] = command.keys;
  return (
    <button
      type="button"
      className="quiet icon-button"
      aria-label={command.label}
      aria-pressed={pressed}
      title={`${command.label} (${key})`}
      disabled={!isAvailable(command, target)}
      onClick={() => command.run(target, key)}
    >
      <Icon />
    </button>
  );
}
