import { Download } from "lucide-react";
import { api, type Schema } from "../api/client";
import { JobProgress } from "../jobs/JobProgress";
import { isActive } from "../jobs/useJob";
import { useProject } from "../api/context";
import { Notice, Problem } from "../ui/feedback";
import { counted, fixed, moment } from "../ui/format";
import { Card } from "../ui/layout";
import { STATUSES, type ExportChoices } from "./exportWords";

export function ExportList({ formats }: { formats: Schema<"ExportFormat">[] }) {
  const params = { path: { project_id: useProject().id } };
  const { data: exports, error } = api.useQuery(
    "get",
    "/api/projects/{project_id}/exports",
    { params },
    {
      refetchInterval: ({ state }) => Boolean(state.data?.some(({ job }) => isActive(job))) && 700,
    },
  );
  if (!exports?.length) return <Problem error={error} />;
  return (
    <Card title="Your exports" about="Each is kept for a week.">
      {exports.map((each) => (
        <Entry
          key={each.id}
          entry={each}
          title={
            each.choices.montage
              ? "Montage"
              : formats.find(({ name }) => name === each.choices.format)?.title
          }
        />
      ))}
    </Card>
  );
}

function Entry({ entry, title }: { entry: Schema<"Export">; title?: string }) {
  const path = { project_id: useProject().id, export_id: entry.id };
  const remove = api.useMutation("delete", "/api/projects/{project_id}/exports/{export_id}");
  const url = `/api/projects/${path.project_id}/exports/${entry.id}`;
  const { summary, choices } = entry;
  return (
    <div className="stack exchange-export">
      <div className="row spread">
        <div className="name">
          <strong>{title}</strong> {inWords(choices)}
          <p className="muted">
            {moment(entry.created_at)}
            {summary &&
              ` · ${counted(summary.images, "image")} of ${counted(summary.subjects, "subject")}, ${fixed(summary.images_with_points)} with checked points${summary.images_with_proposals ? `, ${fixed(summary.images_with_proposals)} with unchecked proposals` : ""} · ${fixed(Math.max(entry.size / 1e6, 0.1), 1)} MB`}
          </p>
        </div>
        <div className="row">
          {summary && choices.replace_codes && (
            <a className="button" href={`${url}/code-key`} download>
              Private key to the codes
            </a>
          )}
          {summary && (
            <a className="button primary" href={`${url}/download`} download>
              <Download aria-hidden /> Download
            </a>
          )}
          {!isActive(entry.job) && (
            <button className="quiet" onClick={() => remove.mutate({ params: { path } })}>
              Remove
            </button>
          )}
        </div>
      </div>
      {summary && summary.withheld > 0 && (
        <Notice tone="warn">
          The points of {counted(summary.withheld, "image")} are left out, because you have yet to
          grade them blind.
        </Notice>
      )}
      {summary?.notes.map((note) => (
        <Notice key={note} tone="warn">
          {note}
        </Notice>
      ))}
      {!summary && <JobProgress job={entry.job} />}
      <Problem error={remove.error} />
    </div>
  );
}

function inWords(choices: ExportChoices): string {
  return [
    choices.iteration !== null && `as of iteration ${choices.iteration}`,
    choices.split && (choices.split === "train" ? "training split" : "test split"),
    ...choices.statuses.map((status) => STATUSES[status].toLowerCase()),
    ...choices.subjects,
    choices.replace_codes && "codes replaced",
  ]
    .filter(Boolean)
    .join(", ");
}
