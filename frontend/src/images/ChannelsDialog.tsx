import { useState } from "react";
import { api, type Schema } from "../api/client";
import { useProject } from "../api/context";
import { Field, FormModal } from "../ui/forms";
import type { SelectionDialogProps } from "./selection";

type Modality = Schema<"PartChannelsRequest">["modality"];

const MODALITIES: Record<Modality, string> = {
  confocal: "confocal",
  split: "split detection",
  "dark-field": "dark field",
  oct: "en-face OCT",
};

export function ChannelsDialog({ selection, onDone, ...modal }: SelectionDialogProps) {
  const params = { path: { project_id: useProject().id } };
  const [modality, setModality] = useState<Modality>("confocal");
  const [to, setTo] = useState<Modality | "part" | "">("");
  const onSuccess = ({ images, sentence }: Schema<"Outcome">) =>
    onDone(images, sentence, "The rest have no such channel to change.");
  const change = api.useMutation("post", "/api/projects/{project_id}/images/modality", {
    onSuccess,
  });
  const part = api.useMutation("post", "/api/projects/{project_id}/images/part", { onSuccess });
  function submit() {
    if (to === "part") part.mutate({ params, body: { ...selection, modality } });
    else if (to) change.mutate({ params, body: { ...selection, modality, to } });
  }
  return (
    <FormModal
      {...modal}
      action="Change"
      mutation={to === "part" ? part : change}
      onSubmit={submit}
    >
      <Field label="The channel that is now called">
        <select
          value={modality}
          onChange={(event) => {
            setModality(event.target.value as Modality);
            setTo("");
          }}
        >
          {Object.entries(MODALITIES).map(([value, words]) => (
            <option key={value} value={value}>
              {words}
            </option>
          ))}
        </select>
      </Field>
      <Field
        label="Is really"
        hint={
          to === "part"
            ? "It becomes an unlabelled image, which you can then move. The labels stay with the other channels."
            : "Labels stay, and proposals are made again. Where an image has both, they change places."
        }
      >
        <select required value={to} onChange={(event) => setTo(event.target.value as typeof to)}>
          <option value="">Choose</option>
          {Object.entries(MODALITIES)
            .filter(([value]) => value !== modality)
            .map(([value, words]) => (
              <option key={value} value={value}>
                {words}
              </option>
            ))}
          <option value="part">another image, joined by mistake</option>
        </select>
      </Field>
    </FormModal>
  );
}
