import { useState } from "react";
import { Link } from "react-router";
import type { Schema } from "../api/client";
import { Badge, Loaded, Notice } from "../ui/feedback";
import { counted, fixed } from "../ui/format";
import { Empty, Page } from "../ui/layout";
import { EraseDialog } from "./EraseDialog";
import { ChangeSubjectDialog } from "./SubjectDialogs";
import { useSubjects } from "./subjects";

type Subject = Schema<"Subject">;

export function SubjectsPage() {
  const subjects = useSubjects();
  const [open, setOpen] = useState<{ subject: Subject; Dialog: typeof EraseDialog }>();
  const inSplit = (split: Subject["split"]) =>
    subjects.data?.filter((subject) => subject.split === split).length ?? 0;
  return (
    <Page
      title="Subjects"
      about="Open one for its eyes, visits, montages and windows. Models learn from the training subjects, and are scored on the test subjects."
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
        <Link to={`${subject.id}`}>{subject.code}</Link>
      </th>
      <td>
        {subject.split === "test" ? <Badge tone="info">Test</Badge> : <Badge>Training</Badge>}
      </td>
      <td className="name">{subject.group}</td>
      <td className="number">{fixed(subject.batches.length)}</td>
      <td className="number">{fixed(subject.images)}</td>
      <td className="number">{fixed(subject.checked_images)}</td>
      <td className="number">
        <button className="quiet small" onClick={() => onOpen(ChangeSubjectDialog)}>
          Change
        </button>
        <button className="quiet small" onClick={() => onOpen(EraseDialog)}>
          Erase
        </button>
      </td>
    </tr>
  );
}
