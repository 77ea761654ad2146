/** The commands that each kind of cell gets from its row in the server's table. */
import type { CellKind } from "../../api/context";
import type { Kind } from "../../draft/types";
import type { Command } from "../../viewer/stage/keys";
import type { Editor } from "../editor";
import { type EditorCommands, canEdit } from "./marking";

const offers = (editor: Editor, kind: Kind) =>
  editor.offeredKinds.some(({ code }) => code === kind);

export const workingOn = ({ code, noun }: CellKind): Command<Editor> => ({
  label: `Work on ${noun}s`,
  keys: [String(code + 1)],
  available: (editor) => offers(editor, code),
  run: (editor) => editor.set({ newKind: code }),
});

export const sayingGraded = ({
  code,
  label,
  noun,
  graded_key: key,
}: CellKind): Command<Editor> => ({
  label: `Say whether ${noun}s were graded`,
  keys: key ? [key] : [],
  available: (editor) => canEdit(editor) && offers(editor, code),
  run(editor) {
    const { gradedKinds } = editor.draft;
    const others = gradedKinds.filter((each) => each !== label);
    if (others.length === 0) editor.say("At least one kind must be graded.");
    else editor.draft.setGradedKinds(gradedKinds.includes(label) ? others : [...others, label]);
  },
});

const changeKind: Command<Editor> = {
  label: "Change to the next kind",
  keys: ["K"],
  available: canEdit,
  run(editor) {
    const { draft, offeredKinds: kinds } = editor;
    const ids = editor.targets();
    if (ids.length === 0)
      return editor.say("Point at a mark, or select some, to change their kind.");
    const first = kinds.findIndex(({ code }) =>
      ids.some((id) => draft.points.get(id)?.kind === code),
    );
    draft.setKind(ids, kinds[(first + 1) % kinds.length].code);
  },
};

export function kindCommands(kinds: readonly CellKind[]): EditorCommands {
  const commands = [changeKind, ...kinds.map(workingOn), ...kinds.map(sayingGraded)];
  return Object.fromEntries(
    commands.filter(({ keys }) => keys.length).map((each) => [each.label, each]),
  );
}
