import { useState } from "react";
import { api, type Schema } from "../api/client";
import { useProject } from "../api/context";
import { Loaded, Notice, Problem } from "../ui/feedback";
import { fixed, moment } from "../ui/format";
import { FormModal } from "../ui/forms";
import { Card } from "../ui/layout";

const UNDO = "/api/projects/{project_id}/past-imports/{import_id}/undo";
const CODES_SHOWN = 6;

/** Everyone's imports that can be undone. */
export function PastImports() {
  const { data: imports, error } = api.useQuery("get", "/api/projects/{project_id}/past-imports", {
    params: { path: { project_id: useProject().id } },
  });
  const [undoing, setUndoing] = useState<Schema<"PastImport">>();
  const [outcome, setOutcome] = useState("");
  return (
    <>
      <Problem error={error} />
      {outcome && <Notice>{outcome}</Notice>}
      {imports && imports.length > 0 && (
        <Card title="Earlier imports" about="Each can be undone for 30 days.">
          <table>
            <thead>
              <tr>
                <th>When</th>
                <th>Who</th>
                <th>Subjects</th>
                <th className="number">New images</th>
                <th className="number">Updated</th>
                <td />
              </tr>
            </thead>
            <tbody>
              {imports.map((each) => (
                <tr key={each.id}>
                  <td>{moment(each.imported_at)}</td>
                  <td>{each.username ?? "the command line"}</td>
                  <td className="name">
                    {each.subjects.slice(0, CODES_SHOWN).join(", ")}
                    {each.subjects.length > CODES_SHOWN &&
                      ` and ${fixed(each.subjects.length - CODES_SHOWN)} more`}
                  </td>
                  <td className="number">{fixed(each.new_images)}</td>
                  <td className="number">{fixed(each.updated_images)}</td>
                  <td className="number">
                    <button className="quiet small" onClick={() => setUndoing(each)}>
                      Undo
                    </button>
                  </td>
                </tr>
              ))}
            </tbody>
          </table>
        </Card>
      )}
      {undoing && <Undo of={undoing} onDone={setOutcome} onClose={() => setUndoing(undefined)} />}
    </>
  );
}

function Undo(props: { of: Schema<"PastImport">; onDone(said: string): void; onClose(): void }) {
  const params = { path: { project_id: useProject().id, import_id: props.of.id } };
  const undo = api.useMutation("post", UNDO, {
    onSuccess: ({ sentence }) => {
      props.onDone(sentence);
      props.onClose();
    },
  });
  const plan = api.useQuery("get", UNDO, { params }, { enabled: undo.isIdle, gcTime: 0 });
  return (
    <FormModal
      title={`Undo the import of ${moment(props.of.imported_at)}?`}
      action="Undo the import"
      danger
      mutation={{ isPending: undo.isPending || !plan.data, error: undo.error }}
      onClose={props.onClose}
      onSubmit={() => undo.mutate({ params })}
    >
      <Loaded query={plan}>
        {({ sentences }) => (
          <ul>
            {sentences.map((sentence) => (
              <li key={sentence}>{sentence}</li>
            ))}
          </ul>
        )}
      </Loaded>
      <p>
        What is removed is gone for good, with its imported points: <strong>keep your files</strong>{" "}
        to import them again. No grader’s work is lost.
      </p>
    </FormModal>
  );
}
