import { Upload } from "lucide-react";
import { useState } from "react";
import { Link } from "react-router";
import { api, type Schema } from "../api/client";
import { JobProgress } from "../jobs/JobProgress";
import type { Job } from "../jobs/useJob";
import { useProject } from "../api/context";
import { Loaded } from "../ui/feedback";
import { Field, FormModal } from "../ui/forms";
import { Empty, Page } from "../ui/layout";
import { ModelCard } from "./ModelCard";
import "./iterations.css";

const PATH = "/api/projects/{project_id}/models";

export function ModelsPage() {
  const project = useProject();
  const query = api.useQuery("get", PATH, { params: { path: { project_id: project.id } } });
  const [uploading, setUploading] = useState(false);
  const [check, setCheck] = useState<Job>();
  const upload = (
    <button onClick={() => setUploading(true)}>
      <Upload /> Upload a model
    </button>
  );
  return (
    <Page
      title="Models"
      about="The current model proposes points. For pairs, the two channels’ models are combined by default."
      actions={upload}
    >
      {uploading && <UploadDialog onSent={setCheck} onClose={() => setUploading(false)} />}
      {check && <JobProgress key={check.id} job={check} />}
      <Loaded query={query}>
        {({ models, in_use }) =>
          models.length ? (
            <div className="columns loop-models">
              {models.map((model) => (
                <ModelCard key={model.id} model={model} inUse={in_use} />
              ))}
            </div>
          ) : (
            <Empty
              title="No models yet"
              actions={
                <Link className="button primary" to={`/projects/${project.id}/import`}>
                  Import images
                </Link>
              }
            >
              A starter model appears here with your first images, and each iteration adds another.
            </Empty>
          )
        }
      </Loaded>
    </Page>
  );
}

function UploadDialog({ onSent, onClose }: { onSent: (job: Job) => void; onClose: () => void }) {
  const params = { path: { project_id: useProject().id } };
  const upload = api.useMutation("post", PATH, {
    onSuccess: (job) => {
      onSent(job);
      onClose();
    },
  });
  // The client sends a FormData as it is, though the schema's type for a file is a string.
  const submit = (form: FormData) =>
    upload.mutate({ params, body: form as unknown as Schema<"ModelUploadRequest"> });
  return (
    <FormModal
      title="Upload a model"
      action="Upload"
      mutation={upload}
      onSubmit={submit}
      onClose={onClose}
    >
      <Field
        label="Model file"
        hint="From another Coneloop project, or from coneloop train. It is scored on your test images, and proposes nothing until you choose it."
      >
        <input name="file" type="file" accept=".safetensors" required />
      </Field>
    </FormModal>
  );
}
