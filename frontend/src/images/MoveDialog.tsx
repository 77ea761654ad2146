import { useId, useState } from "react";
import { api, type Schema } from "../api/client";
import { useProject } from "../api/context";
import { Field, FormModal } from "../ui/forms";
import type { SelectionDialogProps } from "./selection";
import { SPLIT_WORDS, useSubjects } from "./subjects";

type Eye = Schema<"DestinationRequest">["eye"];

export function MoveDialog(props: SelectionDialogProps & { subjectId?: number }) {
  const { selection, onDone, subjectId, ...modal } = props;
  const params = { path: { project_id: useProject().id } };
  const subjects = useSubjects().data ?? [];
  const visitList = useId();
  const [chosen, setChosen] = useState("");
  const target = subjects.find(({ id }) => String(id) === chosen);
  const owners = subjects.filter(({ id }) => (chosen ? id === target?.id : id === subjectId));
  const visits = owners.flatMap(({ batches }) => batches.filter(({ label }) => label));
  const move = api.useMutation("post", "/api/projects/{project_id}/images/move", {
    onSuccess: ({ images, sentence }) => onDone(images, sentence),
  });
  function submit(form: FormData) {
    const text = (name: string) => String(form.get(name) ?? "").trim() || undefined;
    const eye = form.get("eye") === "keep" ? undefined : (form.get("eye") as Eye);
    const to = { subject: target?.code ?? text("code"), visit: text("visit"), date: text("date") };
    move.mutate({ params, body: { ...selection, to: { ...to, eye } } });
  }
  return (
    <FormModal {...modal} action="Move" mutation={move} onSubmit={submit}>
      <p>
        Labels and histories go with them. They take the axial length of the eye that they join.
      </p>
      <Field label="Subject">
        <select value={chosen} onChange={(event) => setChosen(event.target.value)}>
          <option value="">As it is</option>
          <option value="new">A new subject</option>
          {subjects.map(({ id, code, split }) => (
            <option key={id} value={id}>
              {code} ({SPLIT_WORDS[split]})
            </option>
          ))}
        </select>
      </Field>
      {chosen === "new" && (
        <Field label="New code">
          <input name="code" required pattern=".*\S.*" maxLength={100} />
        </Field>
      )}
      <div className="row details-row">
        <Field label="Visit">
          <input name="visit" list={visitList} maxLength={100} placeholder="As it is" />
        </Field>
        <Field label="Date, if it is new">
          <input name="date" type="date" />
        </Field>
        <Field label="Eye">
          <select name="eye">
            <option value="keep">As it is</option>
            <option value="OD">Right (OD)</option>
            <option value="OS">Left (OS)</option>
            <option value="">Unknown</option>
          </select>
        </Field>
      </div>
      <datalist id={visitList}>
        {visits.map(({ id, label }) => (
          <option key={id} value={label} />
        ))}
      </datalist>
    </FormModal>
  );
}
