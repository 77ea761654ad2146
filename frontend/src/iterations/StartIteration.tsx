import { Play } from "lucide-react";
import { useState } from "react";
import { useNavigate } from "react-router";
import { api, type Schema } from "../api/client";
import { useProject } from "../api/context";
import { Notice } from "../ui/feedback";
import { counted, fixed } from "../ui/format";
import { Field, FormModal } from "../ui/forms";
import { options, RecipeFields, recipeIn, type Choices } from "./RecipeFields";
import { TrainingButton } from "./TrainingButton";

export function StartIteration(props: { primary?: boolean; disabled?: boolean }) {
  return (
    <TrainingButton
      title="Start an iteration"
      icon={<Play />}
      dialog={(choices, close) => <StartDialog choices={choices} close={close} />}
      {...props}
    />
  );
}

function StartDialog({ choices, close }: { choices: Choices; close: () => void }) {
  const { id } = useProject();
  const navigate = useNavigate();
  const start = api.useMutation("post", "/api/projects/{project_id}/iterations");
  const fresh = Math.max(...choices.channel_sets.map((one) => one.new_images));
  // A run that only compares settings should not lengthen the queues.
  const [share, setShare] = useState(String(fresh ? choices.share_percent : 0));
  const wanted = Math.ceil(Number(((choices.images * Number(share)) / 100).toFixed(9)));

  function submit(form: FormData) {
    const body = {
      ...recipeIn(form),
      from_scratch: form.get("start") === "scratch",
      strategy: form.get("strategy") as Schema<"NewIterationRequest">["strategy"],
      share_percent: Number(share),
    };
    const onSuccess = (iteration: Schema<"Iteration">) => {
      close();
      void navigate(`/projects/${id}/iterations/${iteration.id}`);
    };
    start.mutate({ params: { path: { project_id: id } }, body }, { onSuccess });
  }

  const more = (
    <>
      <Field label="Start from">
        <select name="start">
          <option value="current">The current model</option>
          <option value="scratch">Scratch</option>
        </select>
      </Field>
      <Field label="Choose images by">
        <select name="strategy">{options(choices.strategies)}</select>
      </Field>
    </>
  );
  return (
    <FormModal
      title="Start an iteration"
      action="Start"
      mutation={start}
      onSubmit={submit}
      onClose={close}
    >
      {fresh ? (
        <p className="muted">
          {counted(fresh, "training image has", "training images have")} labels that no iteration
          has learned from. Graders can keep working while it runs.
        </p>
      ) : (
        <Notice tone="warn">
          There is nothing new to learn from. Grade more training images first, or choose another
          model or other settings to compare with.
        </Notice>
      )}
      <RecipeFields choices={choices} more={more}>
        <Field
          label="Share of the project to queue next (%)"
          hint={
            choices.pool
              ? `${fixed(Math.min(wanted, choices.pool))} of the ${counted(choices.pool, "unlabelled training image")} left.`
              : "No unlabelled training image is left to choose."
          }
        >
          <input
            type="number"
            min={0}
            max={100}
            step="any"
            required
            value={share}
            onChange={(event) => setShare(event.target.value)}
          />
        </Field>
      </RecipeFields>
    </FormModal>
  );
}
