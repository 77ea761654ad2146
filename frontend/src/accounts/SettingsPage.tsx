import { ScrollText, Trash2, Undo2 } from "lucide-react";
import { useState, type ReactNode } from "react";
import { Link, useNavigate } from "react-router";
import { api, queryClient } from "../api/client";
import { useProject } from "../api/context";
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

function Switch(props: { name: string; label: string; on: boolean; children: ReactNode }) {
  return (
    <label className="setting">
      <input type="checkbox" name={props.name} defaultChecked={props.on} />
      <strong>{props.label}</strong>
      <small className="muted">{props.children}</small>
    </label>
  );
}

function SettingsForm() {
  const project = useProject();
  const save = api.useMutation("patch", "/api/projects/{project_id}");
  return (
    <form
      className="card stack"
      onChange={() => save.reset()}
      onSubmit={(event) => {
        event.preventDefault();
        const form = new FormData(event.currentTarget);
        save.mutate({
          params: { path: { project_id: project.id } },
          body: {
            name: String(form.get("name")),
            review_required: form.has("review"),
            masked_grading: form.has("masked"),
            second_grading_share: Number(form.get("share")) / 100,
          },
        });
      }}
    >
      <Field label="Project name">
        <input name="name" required maxLength={200} defaultValue={project.name} />
      </Field>
      <Switch name="review" label="Review" on={project.review_required}>
        A submitted image counts only once a lead has approved it. Switching this off accepts
        whatever is waiting.
      </Switch>
      <Switch name="masked" label="Masked grading" on={project.masked_grading}>
        Graders see coded image names in a shuffled order, and no subject, group or visit.
      </Switch>
      <Field
        label="Blind second grading (% of the graded images)"
        hint="Someone else grades these again without seeing the first marks, so that you can measure agreement. 0 switches it off."
      >
        <input
          name="share"
          type="number"
          required
          min={0}
          max={100}
          step="any"
          defaultValue={Number((project.second_grading_share * 100).toFixed(4))}
        />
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
