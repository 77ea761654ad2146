import { useState } from "react";
import { useNavigate } from "react-router";
import { api, type Schema } from "../api/client";
import { useProject } from "../api/context";
import { useChanges } from "../ui/changes";
import { Notice } from "../ui/feedback";
import { counted } from "../ui/format";
import { Field, FormModal } from "../ui/forms";
import { SPLIT_WORDS, useSubjects } from "./subjects";

interface Props {
  subject: Schema<"Subject">;
  onClose: () => void;
}

export function ChangeSubjectDialog({ subject, onClose }: Props) {
  const path = { project_id: useProject().id, subject_id: subject.id };
  const form = useChanges(subject);
  const change = api.useMutation("patch", "/api/projects/{project_id}/subjects/{subject_id}", {
    onSuccess: onClose,
  });
  return (
    <FormModal
      title={subject.code}
      action="Save"
      mutation={change}
      onClose={onClose}
      onSubmit={() =>
        form.isUnchanged ? onClose() : change.mutate({ params: { path }, body: form.changes })
      }
    >
      <Field label="Code" hint="The images keep their names.">
        <input required maxLength={100} {...form.text("code")} />
      </Field>
      <Field
        label="Split"
        hint="Once a model has learned from a subject, or its images were corrected from a model's proposals, it cannot become a test subject."
      >
        <select {...form.text("split")}>
          <option value="train">Training</option>
          <option value="test">Test</option>
        </select>
      </Field>
      <Field label="Group" hint="Such as control or achromatopsia.">
        <input maxLength={100} {...form.text("group")} />
      </Field>
    </FormModal>
  );
}

export function MergeSubjectDialog({ subject, onClose }: Props) {
  const path = { project_id: useProject().id, subject_id: subject.id };
  const navigate = useNavigate();
  const others = useSubjects().data?.filter(({ id }) => id !== subject.id) ?? [];
  const [chosen, setChosen] = useState("");
  const into = others.find(({ id }) => String(id) === chosen);
  const merge = api.useMutation("post", "/api/projects/{project_id}/subjects/{subject_id}/merge", {
    onSuccess: ({ sentence }) =>
      navigate(`../subjects/${chosen}`, { replace: true, state: sentence }),
  });
  return (
    <FormModal
      title={`Merge ${subject.code} into another subject`}
      action="Merge"
      mutation={merge}
      onClose={onClose}
      onSubmit={() => merge.mutate({ params: { path }, body: { into: Number(chosen) } })}
    >
      <p>
        For one person under two codes. The other subject gets {counted(subject.images, "image")},
        with all labels and visits.
      </p>
      <Field label="Into">
        <select required value={chosen} onChange={(event) => setChosen(event.target.value)}>
          <option value="">Choose a subject</option>
          {others.map(({ id, code, split }) => (
            <option key={id} value={id}>
              {code} ({SPLIT_WORDS[split]})
            </option>
          ))}
        </select>
      </Field>
      {into && into.split !== subject.split && (
        <Notice tone="warn">These images will become {SPLIT_WORDS[into.split]} images.</Notice>
      )}
      {into?.group && subject.group && into.group !== subject.group && (
        <Notice tone="warn">
          Their group will be {into.group}, and no longer {subject.group}.
        </Notice>
      )}
    </FormModal>
  );
}
