import { ScrollText, Trash2, Undo2 } from "lucide-react";
import { useState, type ComponentProps } from "react";
import { Link, useNavigate } from "react-router";
import { api, queryClient } from "../api/client";
import { useProject } from "../api/context";
import { useChanges } from "../ui/changes";
import { Notice, Problem } from "../ui/feedback";
import { Field, FormModal } from "../ui/forms";
import { Card, Page } from "../ui/layout";
import "./accounts.css";

export function SettingsPage() {
  const [deleting, setDeleting] = useState(false);
  return (
    <Page title="Settings">
      <div className="stack narrow">
        <SettingsForm />
        <Card title="Records">
          <div className="row">
            <Link className="button" to="../audit">
              <ScrollText /> Audit log
            </Link>
            <Link className="button" to="../deleted-images">
              <Undo2 /> Deleted images
            </Link>
            <button className="danger" onClick={() => setDeleting(true)}>
              <Trash2 /> Delete the project
            </button>
          </div>
        </Card>
      </div>
      {deleting && <DeleteProject onClose={() => setDeleting(false)} />}
    </Page>
  );
}

function Switch({ label, children, ...input }: { label: string } & ComponentProps<"input">) {
  return (
    <label className="setting">
      <input type="checkbox" {...input} />
      <strong>{label}</strong>
      <small className="muted">{children}</small>
    </label>
  );
}

function SettingsForm() {
  const project = useProject();
  const { name, review_required, masked_grading } = project;
  const percent = String(Number((project.second_grading_share * 100).toFixed(4)));
  const form = useChanges({ name, review_required, masked_grading, percent });
  const save = api.useMutation("patch", "/api/projects/{project_id}", {
    // Until the project has been read again, the fields would fall back to their old values.
    onSuccess: () => queryClient.invalidateQueries().then(form.clear),
  });
  return (
    <form
      className="card stack"
      onChange={() => save.reset()}
      onSubmit={(event) => {
        event.preventDefault();
        const { percent, ...changes } = form.changes;
        save.mutate({
          params: { path: { project_id: project.id } },
          body: {
            ...changes,
            second_grading_share: percent === undefined ? undefined : Number(percent) / 100,
          },
        });
      }}
    >
      <Field label="Project name">
        <input required maxLength={200} {...form.text("name")} />
      </Field>
      <Switch label="Review" {...form.checkbox("review_required")}>
        A submitted image counts only once a lead has approved it. Switching this off accepts
        whatever is waiting.
      </Switch>
      <Switch label="Masked grading" {...form.checkbox("masked_grading")}>
        Graders see coded image names in a shuffled order, and no subject, group or visit.
      </Switch>
      <Field
        label="Blind second grading (% of the graded images)"
        hint="Someone else grades these again without seeing the first marks, so that you can measure agreement. 0 switches it off."
      >
        <input type="number" required min={0} max={100} step="any" {...form.text("percent")} />
      </Field>
      <Problem error={save.error} />
      {save.isSuccess && <Notice tone="good">Saved.</Notice>}
      <div className="row">
        <button className="primary" disabled={save.isPending}>
          Save
        </button>
      </div>
    </form>
  );
}

function DeleteProject({ onClose }: { onClose: () => void }) {
  const project = useProject();
  const navigate = useNavigate();
  const remove = api.useMutation("post", "/api/projects/{project_id}/delete", {
    onSuccess: async () => {
      await navigate("/");
      queryClient.removeQueries({ type: "inactive" });
    },
  });
  return (
    <FormModal
      title="Delete this project?"
      action="Delete the project"
      danger
      mutation={remove}
      onClose={onClose}
      onSubmit={(form) =>
        remove.mutate({
          params: { path: { project_id: project.id } },
          body: { confirm_name: String(form.get("name")) },
        })
      }
    >
      <p>
        It closes for everyone at once. For 30 days a lead can restore it from the list of projects.
        After that its images, labels and models are gone for good.
      </p>
      <Field label={`Type its name, ${project.name}, to confirm`}>
        <input name="name" required autoComplete="off" />
      </Field>
    </FormModal>
  );
}
