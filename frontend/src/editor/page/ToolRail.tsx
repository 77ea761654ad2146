import * as icons from "lucide-react";

import { CommandButton } from "../../viewer/CommandButton";
import type { Command } from "../../viewer/stage/keys";
import { CHECKING } from "../commands/checking";
import { VIEWING } from "../commands/display";
import { MARKING, TOOLS } from "../commands/marking";
import type { Editor, Tool } from "../editor";

const TOOL_ICONS: [Tool, icons.LucideIcon][] = [
  ["mark", icons.MousePointerClick],
  ["box", icons.SquareDashed],
  ["lasso", icons.Lasso],
  ["eraser", icons.Eraser],
  ["graded", icons.Pentagon],
  ["ungradable", icons.Ban],
];

export function ToolRail({ editor }: { editor: Editor }) {
  const { preferences } = editor;
  const button = (command: Command<Editor>, icon: icons.LucideIcon, pressed?: boolean) => (
    <CommandButton key={command.label} {...{ command, icon, pressed }} target={editor} />
  );
  const tools = TOOL_ICONS.filter(([tool]) => tool !== "graded" || !editor.host.isWindow);
  return (
    <div className="editor-rail" role="group" aria-label="Tools">
      {editor.draft.editable && (
        <>
          {tools.map(([tool, icon]) => button(TOOLS[tool], icon, editor.tool === tool))}
          <hr />
          {button(MARKING.undo, icons.Undo2)}
          {button(MARKING.redo, icons.Redo2)}
          <hr />
          {button(MARKING.snap, icons.Magnet, preferences.snap)}
        </>
      )}
      {button(CHECKING.grid, icons.Grid3x3, preferences.grid)}
      <hr />
      {button(VIEWING.zoomIn, icons.ZoomIn)}
      {button(VIEWING.zoomOut, icons.ZoomOut)}
      {button(VIEWING.fit, icons.Maximize)}
    </div>
  );
}
