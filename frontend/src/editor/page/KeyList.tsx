import { useKinds } from "../../api/context";
import { Modal } from "../../ui/forms";
import { ARROW_KEYS } from "../../viewer/stage/keys";
import { commandGroups } from "../commands/keyboard";

const MOUSE = [
  ["Add a mark, at the cell’s centre", "Click"],
  ["Add a mark exactly there", "Alt+click"],
  ["Move a mark, or pan", "Drag"],
  ["Delete a mark", "Right-click"],
  ["Wipe marks out", "Right-drag"],
  ["Select by box", "Shift+drag"],
  ["Select by lasso", "Ctrl+drag"],
  ["Zoom", "Wheel"],
];

export function KeyList({ onClose }: { onClose: () => void }) {
  const groups = Object.entries(commandGroups(useKinds())).map(([title, commands]) => ({
    title,
    rows: Object.values(commands).map(({ label, keys }) => [
      label,
      ...(keys === ARROW_KEYS ? ["Arrows"] : keys.slice(0, 2)),
    ]),
  }));
  return (
    <Modal title="Keys and mouse" wide onClose={onClose}>
      <div className="editor-keys" tabIndex={0}>
        {[{ title: "Mouse", rows: MOUSE }, ...groups].map(({ title, rows }) => (
          <section key={title}>
            <h3>{title}</h3>
            <dl>
              {rows.map(([label, ...keys]) => (
                <div key={label}>
                  <dt>{label}</dt>
                  <dd>
                    {keys.map((key) => (
                      <kbd key={key}>{key}</kbd>
                    ))}
                  </dd>
                </div>
              ))}
            </dl>
          </section>
        ))}
      </div>
      <div className="row spread">
        <small className="muted">On a Mac, Ctrl is ⌘ and Alt is ⌥.</small>
        <button onClick={onClose}>Close</button>
      </div>
    </Modal>
  );
}
