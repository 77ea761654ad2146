import { useId } from "react";
import { api } from "../api/client";
import { useProject } from "../api/context";
import { Field, FormModal } from "../ui/forms";

const USUAL_REASONS = [
  "Out of focus",
  "Too dim or too noisy",
  "Distorted by eye motion",
  "Covered by a vessel's shadow",
  "Not the photoreceptor layer",
];

interface Props {
  imageId: number;
  onClose: () => void;
  onSkipped: () => void;
}

export function SkipDialog({ imageId, onClose, onSkipped }: Props) {
  const path = { project_id: useProject().id, image_id: imageId };
  const reasons = useId();
  const skip = api.useMutation("post", "/api/projects/{project_id}/images/{image_id}/skip", {
    onSuccess: onSkipped,
  });
  return (
    <FormModal
      title="Skip this image as ungradable"
      action="Skip the image"
      mutation={skip}
      onClose={onClose}
      onSubmit={(form) =>
        skip.mutate({ params: { path }, body: { reason: String(form.get("reason")) } })
      }
    >
      <Field
        label="Reason"
        hint="If only a part cannot be graded, draw that part as ungradable and submit the rest."
      >
        <input name="reason" required maxLength={500} list={reasons} autoComplete="off" />
      </Field>
      <datalist id={reasons}>
        {USUAL_REASONS.map((reason) => (
          <option key={reason} value={reason} />
        ))}
      </datalist>
    </FormModal>
  );
}
