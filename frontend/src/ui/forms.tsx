import { useEffect, useId, useRef, type ReactNode } from "react";
import { Problem } from "./feedback";

export function Field(props: { label: string; hint?: ReactNode; children: ReactNode }) {
  return (
    <div className="field">
      <label>
        <span>{props.label}</span>
        {props.children}
      </label>
      {props.hint && <small className="muted">{props.hint}</small>}
    </div>
  );
}

interface ModalProps {
  title: string;
  wide?: boolean;
  onClose: () => void;
  children?: ReactNode;
}

/** Open for as long as it is mounted. */
export function Modal({ title, wide, onClose, children }: ModalProps) {
  const dialog = useRef<HTMLDialogElement>(null);
  const heading = useId();
  useEffect(() => {
    const opener = document.activeElement;
    dialog.current?.showModal();
    return () => {
      if (opener instanceof HTMLElement) opener.focus();
    };
  }, []);
  return (
    <dialog
      ref={dialog}
      className={wide ? "modal wide" : "modal"}
      aria-labelledby={heading}
      onClose={onClose}
    >
      <div className="stack">
        <h2 id={heading}>{title}</h2>
        {children}
      </div>
    </dialog>
  );
}

interface FormModalProps extends ModalProps {
  action: string;
  danger?: boolean;
  mutation: { isPending: boolean; error: unknown };
  onSubmit: (form: FormData) => void;
}

/** A question or a form in a dialog, with its buttons and its error. */
export function FormModal(props: FormModalProps) {
  const { action, danger, mutation, onSubmit, children, ...modal } = props;
  return (
    <Modal {...modal}>
      <form
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          onSubmit(new FormData(event.currentTarget));
        }}
      >
        {children}
        <Problem error={mutation.error} />
        <div className="row spread">
          <button type="button" onClick={modal.onClose}>
            Cancel
          </button>
          <button className={danger ? "danger" : "primary"} disabled={mutation.isPending}>
            {action}
          </button>
        </div>
      </form>
    </Modal>
  );
}
