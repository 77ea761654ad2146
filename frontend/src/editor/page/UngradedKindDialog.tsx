import { Kind, type KindName } from "../../draft/types";
import { counted } from "../../ui/format";
import { Modal } from "../../ui/forms";
import type { Editor } from "../editor";
import { KIND_NAMES } from "../mosaic";

/** A kind that has marks, yet is not said to be graded: its marks would count for nothing. */
export function ungradedKind({ draft, mosaic }: Editor): KindName | undefined {
  return KIND_NAMES.find((name) => mosaic.count(Kind[name]) && !draft.gradedKinds.includes(name));
}

interface Props {
  editor: Editor;
  onAnswered: () => void;
  onClose: () => void;
}

export function UngradedKindDialog({ editor, onAnswered, onClose }: Props) {
  const { draft, mosaic } = editor;
  const name = ungradedKind(editor);
  if (!name) return null;
  return (
    <Modal title={`Did you mark all the ${name}s?`} onClose={onClose}>
      <p>
        This image has {counted(mosaic.count(Kind[name]), name)}. If that is all of them in the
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
              draft.setGradedKinds([...draft.gradedKinds, name]);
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
