import { useState, type ReactNode } from "react";
import { Link } from "react-router";
import { api } from "../api/client";
import { useProject } from "../api/context";
import { Loaded } from "../ui/feedback";
import { Modal } from "../ui/forms";
import type { Choices } from "./RecipeFields";
import "./iterations.css";

interface Props {
  title: string;
  icon?: ReactNode;
  primary?: boolean;
  disabled?: boolean;
  dialog: (choices: Choices, close: () => void) => ReactNode;
}

/** For leads: opens a training run's dialog, or says why there is nothing to train on. */
export function TrainingButton(props: Props) {
  const [open, setOpen] = useState(false);
  if (useProject().role !== "lead") return null;
  return (
    <>
      <button
        className={props.primary ? "primary" : undefined}
        disabled={props.disabled}
        onClick={() => setOpen(true)}
      >
        {props.icon} {props.title}
      </button>
      {open && <Opened {...props} close={() => setOpen(false)} />}
    </>
  );
}

function Opened({ title, dialog, close }: Props & { close: () => void }) {
  const { id } = useProject();
  const query = api.useQuery(
    "get",
    "/api/projects/{project_id}/training-choices",
    { params: { path: { project_id: id } } },
    // The form takes its defaults from the first answer, so that must not be an old one.
    { gcTime: 0 },
  );
  if (query.data?.channel_sets.length) return dialog(query.data, close);
  if (query.isPending) return null;
  return (
    <Modal title={title} onClose={close}>
      <Loaded query={query}>
        {() => (
          <p>
            There is nothing to learn from yet: no training image has checked points. Grade some
            from <Link to={`/projects/${id}/queue`}>the queue</Link>, or{" "}
            <Link to={`/projects/${id}/import`}>import labels</Link>.
          </p>
        )}
      </Loaded>
      <div className="row">
        <button onClick={close}>Close</button>
      </div>
    </Modal>
  );
}
