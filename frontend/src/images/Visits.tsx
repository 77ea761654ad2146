import { useState } from "react";
import { Link } from "react-router";
import { api, type Schema } from "../api/client";
import { useProject } from "../api/context";
import { useChanges } from "../ui/changes";
import { counted, fixed } from "../ui/format";
import { Field, FormModal } from "../ui/forms";
import { Card } from "../ui/layout";
import { MontageLink } from "./MontageLink";
import { EYES, visitName } from "./subjects";

type Subject = Schema<"SubjectRecord">;
type Visit = Schema<"Batch">;

export function Visits({ subject, onDone }: { subject: Subject; onDone(said: string): void }) {
  const [open, setOpen] = useState<{ visit: Visit; Dialog: typeof ChangeVisit }>();
  const eyes = Object.entries(EYES).filter(([eye]) => subject.eyes.some((one) => one.eye === eye));
  const onClose = () => setOpen(undefined);
  return (
    <Card title="Visits">
      <table>
        <thead>
          <tr>
            <th>Visit</th>
            <th>Date</th>
            {eyes.map(([eye, title]) => (
              <th key={eye}>{title}</th>
            ))}
            <td />
          </tr>
        </thead>
        <tbody>
          {subject.batches.map((visit) => (
            <tr key={visit.id}>
              <th scope="row" className="name">
                {visitName(visit)}
              </th>
              <td>{visit.date ?? "–"}</td>
              {eyes.map(([eye]) => (
                <td key={eye}>
                  <EyeCell
                    subject={subject}
                    of={subject.eyes.find((e) => e.batch === visit.id && e.eye === eye)}
                  />
                </td>
              ))}
              <td className="number">
                <button
                  className="quiet small"
                  onClick={() => setOpen({ visit, Dialog: ChangeVisit })}
                >
                  Name or date
                </button>
                {subject.batches.length > 1 && (
                  <button
                    className="quiet small"
                    onClick={() => setOpen({ visit, Dialog: MergeVisit })}
                  >
                    Merge
                  </button>
                )}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
      {open && (
        <open.Dialog
          subject={subject}
          visit={open.visit}
          onClose={onClose}
          onSuccess={({ sentence }) => {
            onDone(sentence);
            onClose();
          }}
        />
      )}
    </Card>
  );
}

function EyeCell({ subject, of }: { subject: Subject; of: Schema<"EyeAtVisit"> | undefined }) {
  if (!of) return "–";
  const lengths = [...new Set([of.shortest_mm, of.longest_mm].map((mm) => fixed(mm, 2)))];
  return (
    <>
      <Link to={`?batch=${of.batch}&eye=${of.eye}`}>{counted(of.images, "image")}</Link>
      {of.shortest_mm !== null && (
        <span className="muted"> · axial length {lengths.join(" to ")} mm</span>
      )}
      <MontageLink subjectId={subject.id} of={of} />
    </>
  );
}

interface DialogProps {
  subject: Subject;
  visit: Visit;
  onClose: () => void;
  onSuccess: (outcome: Schema<"Outcome">) => void;
}

function ChangeVisit({ visit, onClose, onSuccess }: DialogProps) {
  const params = { path: { project_id: useProject().id, visit_id: visit.id } };
  const form = useChanges(visit);
  const change = api.useMutation("patch", "/api/projects/{project_id}/visits/{visit_id}", {
    onSuccess,
  });
  return (
    <FormModal
      title={visitName(visit)}
      action="Save"
      mutation={change}
      onClose={onClose}
      onSubmit={() =>
        form.isUnchanged ? onClose() : change.mutate({ params, body: form.changes })
      }
    >
      <Field label="Name" hint="Such as baseline. A name that is only the date follows the date.">
        <input maxLength={100} {...form.text("label")} />
      </Field>
      <Field label="Date">
        <input
          type="date"
          value={form.values.date ?? ""}
          onChange={(event) => form.set("date", event.target.value || null)}
        />
      </Field>
    </FormModal>
  );
}

function MergeVisit({ subject, visit, onClose, onSuccess }: DialogProps) {
  const params = { path: { project_id: useProject().id, visit_id: visit.id } };
  const merge = api.useMutation("post", "/api/projects/{project_id}/visits/{visit_id}/merge", {
    onSuccess,
  });
  return (
    <FormModal
      title={`Merge ${visitName(visit)} into another visit`}
      action="Merge"
      mutation={merge}
      onClose={onClose}
      onSubmit={(form) => merge.mutate({ params, body: { into: Number(form.get("into")) } })}
    >
      <Field label="Into" hint="It gets the images, and keeps its own name and date.">
        <select name="into" required>
          <option value="">Choose a visit</option>
          {subject.batches
            .filter(({ id }) => id !== visit.id)
            .map((other) => (
              <option key={other.id} value={other.id}>
                {visitName(other)}
              </option>
            ))}
        </select>
      </Field>
    </FormModal>
  );
}
