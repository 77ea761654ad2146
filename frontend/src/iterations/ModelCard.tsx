import { Download } from "lucide-react";
import { useState } from "react";
import { api, type Schema } from "../api/client";
import { useKindNouns, useProject } from "../api/context";
import { Badge, Notice } from "../ui/feedback";
import { counted, fixed, moment } from "../ui/format";
import { FormModal } from "../ui/forms";
import { Card } from "../ui/layout";
import { channelNames } from "./words";

type Model = Schema<"TrainedModel">;

const ORIGINS = {
  starter: "Came with Coneloop",
  trained: "Trained here",
  uploaded: "Uploaded",
  combined: "Two models, combined place by place",
};

export function ModelCard({ model, inUse }: { model: Model; inUse: Schema<"ModelInUse">[] }) {
  const project = useProject();
  const [choosing, setChoosing] = useState<string>();
  const needs = model.channel_set.split("+");
  const fitting = inUse.filter((use) => needs.every((one) => use.channel_set.includes(one)));
  const file = (
    <a
      className="button quiet small"
      href={`/api/projects/${project.id}/models/${model.id}/file`}
      aria-label={`Download ${model.name}`}
      download
    >
      <Download /> Download
    </a>
  );
  return (
    <Card
      title={model.name}
      about={`${ORIGINS[model.origin]}, ${moment(model.created_at)}`}
      actions={model.origin !== "combined" && file}
    >
      <Facts model={model} />
      <div className="row loop-uses">
        {model.simulated && <Badge tone="warn">Learned from simulated data</Badge>}
        {fitting.map(({ channel_set, model: current }) =>
          current === model.id ? (
            <Badge key={channel_set} tone="good">
              Current for {channelNames(channel_set)}
            </Badge>
          ) : (
            <button key={channel_set} className="small" onClick={() => setChoosing(channel_set)}>
              Use for {channelNames(channel_set)}
            </button>
          ),
        )}
        {!fitting.length && <span className="muted">No image here has its channels.</span>}
      </div>
      {choosing && (
        <ChooseDialog model={model} channelSet={choosing} onClose={() => setChoosing(undefined)} />
      )}
    </Card>
  );
}

function Facts({ model }: { model: Model }) {
  const nouns = useKindNouns();
  const options = Object.entries(model.options).map(([name, value]) => `${name} ${value}`);
  const fusion = model.kinds.flatMap(({ kind, channel_shares }) => {
    const shares = Object.entries(channel_shares);
    const words = shares.map(
      ([channel, share]) => `${fixed(100 * share)}% ${channelNames(channel)}`,
    );
    return shares.length ? [`${nouns[kind]}: ${words.join(", ")}`] : [];
  });
  const facts = {
    Architecture: [model.architecture, ...options].join(", "),
    Reads: channelNames(model.channel_set),
    Finds: model.kinds
      .map((one) => `${nouns[one.kind]} (threshold ${fixed(one.threshold, 2)})`)
      .join(", "),
    "Fusion weight": fusion.join("; "),
    Training:
      model.origin !== "combined" &&
      `${counted(model.steps, "step")}, ${model.fine_tuned ? "fine-tuned" : "from scratch"}, seed ${model.seed}`,
    "Learned from": [
      ...model.subjects,
      ...(model.unnamed_subjects ? [counted(model.unnamed_subjects, "unnamed subject")] : []),
    ].join(", "),
    Credit: model.credit,
  };
  return (
    <dl className="loop-facts">
      {Object.entries(facts)
        .filter(([, value]) => value)
        .map(([name, value]) => (
          <div key={name}>
            <dt className="muted">{name}</dt>
            <dd className="name">{value}</dd>
          </div>
        ))}
    </dl>
  );
}

function ChooseDialog(props: { model: Model; channelSet: string; onClose: () => void }) {
  const { model, channelSet, onClose } = props;
  const project = useProject();
  const choose = api.useMutation("post", "/api/projects/{project_id}/models/{model_id}/choose", {
    onSuccess: onClose,
  });
  const params = { path: { project_id: project.id, model_id: model.id } };
  const body = { channel_set: channelSet } as Schema<"ModelChoiceRequest">;
  return (
    <FormModal
      title={`Use ${model.name}?`}
      action="Use this model"
      mutation={choose}
      onSubmit={() => choose.mutate({ params, body })}
      onClose={onClose}
    >
      <p>
        Unchecked {channelNames(channelSet)} images are measured with it, and the training images
        among them get new proposals. Drafts and checked points stay as they are.
      </p>
      {model.channel_set !== channelSet && (
        <p>
          Only their {channelNames(model.channel_set)} channel will be read. To read both again,
          choose the newest combined model.
        </p>
      )}
      <p className="muted">
        If you choose between models by their test scores, the winner’s score becomes a little too
        kind.
      </p>
      {model.simulated && !project.simulated && (
        <Notice tone="warn">
          It learned from simulated images, and may do badly on real ones.
        </Notice>
      )}
    </FormModal>
  );
}
