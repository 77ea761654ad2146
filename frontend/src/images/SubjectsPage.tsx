import { useState } from "react";
import { Link } from "react-router";
import { api, type Schema } from "../api/client";
import { useProject } from "../api/context";
import { Badge, Loaded, Notice } from "../ui/feedback";
import { counted, fixed } from "../ui/format";
import { Field, FormModal } from "../ui/forms";
import { Empty, Page } from "../ui/layout";
import { EraseDialog } from "./EraseDialog";

type Subject = Schema<"Subject">;

export function SubjectsPage() {
  const subjects = api.useQuery("get", "/api/projects/{project_id}/subjects", {
    params: { path: { project_id: useProject().id } },
  });
  const [open, setOpen] = useState<{ subject: Subject; Dialog: typeof EraseDialog }>();
  const inSplit = (split: Subject["split"]) =>
    subjects.data?.filter((subject) => subject.split === split).length ?? 0;
  return (
    <Page
      title="Subjects"
      about="Models learn from the training subjects and are scored on the test subjects. A person is wholly in one or the other."
    >
      {inSplit("train") > 0 !== inSplit("test") > 0 && (
        <Notice tone="warn">
          {inSplit("test")
            ? "There is no training subject, so no model can learn. Change one's split."
            : "There is no test subject, so no model can be scored. Change one's split, or import more."}
        </Notice>
      )}
      <Loaded query={subjects}>
        {(rows) =>
          rows.length === 0 ? (
            <Empty title="No subjects yet">
              They come with their images: <Link to="../import">import</Link> some.
            </Empty>
          ) : (
            <div className="card stack">
              <h2>
                {counted(inSplit("train"), "training subject")},{" "}
                {counted(inSplit("test"), "test subject")}
              </h2>
              <table>
                <thead>
                  <tr>
                    <th>Subject</th>
                    <th>Split</th>
                    <th>Group</th>
                    <th className="number">Visits</th>
                    <th className="number">Images</th>
                    <th className="number">Checked</th>
                    <td />
                  </tr>
                </thead>
                <tbody>
                  {rows.map((subject) => (
                    <Row
                      key={subject.id}
                      subject={subject}
                      onOpen={(Dialog) => setOpen({ subject, Dialog })}
                    />
                  ))}
                </tbody>
              </table>
            </div>
          )
        }
      </Loaded>
      {open && <open.Dialog subject={open.subject} onClose={() => setOpen(undefined)} />}
    </Page>
  );
}

function Row({ subject, onOpen }: { subject: Subject; onOpen(dialog: typeof EraseDialog): void }) {
  return (
    <tr>
      <th scope="row" className="name">
        <Link to={`../images?subject=${subject.id}`}>{subject.code}</Link>
      </th>
      <td>
        {subject.split === "test" ? <Badge tone="info">Test</Badge> : <Badge>Training</Badge>}
      </td>
      <td className="name">{subject.group}</td>
      <td className="number">{fixed(subject.batches.length)}</td>
      <td className="number">{fixed(subject.images)}</td>
      <td className="number">{fixed(subject.checked_images)}</td>
      <td className="number">
        <button className="quiet small" onClick={() => onOpen(ChangeDialog)}>
          Change
        </button>
        <button className="quiet small" onClick={() => onOpen(EraseDialog)}>
          Erase
        </button>
      </td>
    </tr>
  );
}

function ChangeDialog({ subject, onClose }: { subject: Subject; onClose: () => void }) {
  const path = { project_id: useProject().id, subject_id: subject.id };
  const change = api.useMutation("patch", "/api/projects/{project_id}/subjects/{subject_id}", {
    onSuccess: onClose,
  });
  return (
    <FormModal
      title={subject.code}
      action="Save"
      mutation={change}
      onClose={onClose}
      onSubmit={(form) =>
        change.mutate({
          params: { path },
          body: { split: form.get("split") as Subject["split"], group: String(form.get("group")) },
        })
      }
    >
      <Field
        label="Split"
        hint="Once a model has learned from a subject, or its images were corrected from a model's proposals, it cannot become a test subject."
      >
        <select name="split" defaultValue={subject.split}>
          <option value="train">Training</option>
          <option value="test">Test</option>
        </select>
      </Field>
      <Field label="Group" hint="Such as control or achromatopsia.">
        <input name="group" maxLength={100} defaultValue={subject.group} />
      </Field>
    </FormModal>
  );
}
