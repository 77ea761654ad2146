import type { CellKind } from "../../api/context";
import { counted } from "../../ui/format";
import { Modal } from "../../ui/forms";
import type { Editor } from "../editor";

/** A kind that has marks, yet is not said to be graded: its marks would count for nothing. */
export function ungradedKind({ draft, kinds, mosaic }: Editor): CellKind | undefined {
  return kinds.find(({ code, label }) => mosaic.count(code) && !draft.gradedKinds.includes(label));
}

interface Props {
  editor: Editor;
  onAnswered: () => void;
  onClose: () => void;
}

export function UngradedKindDialog({ editor, onAnswered, onClose }: Props) {
  const { draft, mosaic } = editor;
  const kind = ungradedKind(editor);
  if (!kind) return null;
  const name = kind.noun;
  return (
    <Modal title={`Did you mark all the ${name}s?`} onClose={onClose}>
      <p>
        This image has {counted(mosaic.count(kind.code), name)}. If that is all of them in the
        graded region, the model will learn {name}s from it. If not, the marks are kept but not
        used.
      </p>
      <div className="row spread">
        <button onClick={onClose}>Go back</button>
        <div className="row">
          <button onClick={onAnswered}>Only some: submit</button>
          <button
            className="primary"
            onClick={() => {
              draft.setGradedKinds([...draft.gradedKinds, kind.label]);
              onAnswered();
            }}
          >
            All of them: submit
          </button>
        </div>
      </div>
    </Modal>
  );
}
