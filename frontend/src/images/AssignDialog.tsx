import { useState } from "react";
import { api } from "../api/client";
import type { SelectionDialogProps } from "./selection";
import { useProject } from "../api/context";
import { Loaded } from "../ui/feedback";
import { counted } from "../ui/format";
import { FormModal } from "../ui/forms";
import "./images.css";

export function AssignDialog(props: SelectionDialogProps & { offerBlind?: boolean }) {
  const { selection, title, offerBlind, onClose, onDone } = props;
  const params = { path: { project_id: useProject().id } };
  const members = api.useQuery("get", "/api/projects/{project_id}/members", { params });
  const [blind, setBlind] = useState(false);
  const assign = api.useMutation("post", "/api/projects/{project_id}/images/assign", {
    onSuccess: ({ images }) =>
      onDone(
        images,
        `${counted(images, "image")} assigned.`,
        blind
          ? "A blind grading needs an image that was graded once, and a grader who has never opened it."
          : "Images that are skipped or in review are left alone.",
      ),
  });
  return (
    <FormModal
      title={title}
      action="Assign"
      mutation={assign}
      onClose={onClose}
      onSubmit={(form) =>
        assign.mutate({
          params,
          body: { ...selection, blind, grader_ids: form.getAll("grader").map(Number) },
        })
      }
    >
      <fieldset className="assign-graders stack">
        <legend>To whom</legend>
        <Loaded query={members}>
          {(rows) =>
            rows
              .filter(({ role }) => role !== "viewer")
              .map(({ user_id, username, role }) => (
                <label key={user_id} className="row">
                  <input
                    type="checkbox"
                    name="grader"
                    value={user_id}
                    defaultChecked={!offerBlind && role === "grader"}
                  />
                  {username} {role === "lead" && <span className="muted">(lead)</span>}
                </label>
              ))
          }
        </Loaded>
      </fieldset>
      <p className="muted">
        Among several, each image goes to the shortest queue.
        {!blind && " With nobody ticked, the images wait for whoever comes first."}
      </p>
      {offerBlind && (
        <label className="row">
          <input type="checkbox" onChange={(event) => setBlind(event.target.checked)} />
          As a blind second grading
        </label>
      )}
    </FormModal>
  );
}
