import { api, mayPass, queryClient, type Schema } from "../api/client";
import { JobProgress } from "../jobs/JobProgress";
import { isActive } from "../jobs/useJob";
import { useProject } from "../api/context";
import { Notice, Problem } from "../ui/feedback";
import { counted, fixed } from "../ui/format";
import { Card } from "../ui/layout";
import { ChoicesForm } from "./ChoicesForm";
import { PreviewFiles } from "./PreviewFiles";
import { PreviewImages } from "./PreviewImages";
import { Questions } from "./Questions";
import { Remarks } from "./Remarks";
import { SubjectSplits } from "./SubjectSplits";
import type { Choices, Import } from "./useUpload";

const IMPORT = "/api/projects/{project_id}/imports/{import_id}";
// A button stays off until the page has caught up with what it did.
const refreshing = { onSuccess: () => queryClient.invalidateQueries() };

export function Preview({ transfer }: { transfer: Import }) {
  const params = { path: { project_id: useProject().id, import_id: transfer.id } };
  const preview = api.useMutation("post", `${IMPORT}/preview`, {
    ...refreshing,
    scope: { id: "import choices" },
  });
  const confirm = api.useMutation("post", `${IMPORT}/confirm`, {
    onSettled: refreshing.onSuccess,
  });
  const discard = api.useMutation("delete", IMPORT);
  // What was asked for shows at once, and stays if it was refused. Otherwise the server's holds.
  const asked = preview.isPending || preview.error ? preview.variables?.body : undefined;
  const choices = { ...transfer.choices, ...asked };
  const { job, summary } = transfer;

  function change(changes: Partial<Choices>) {
    preview.mutate({ params, body: { ...choices, ...changes } });
  }

  const busy = preview.isPending || confirm.isPending || isActive(job ?? undefined);
  const seen = !preview.error && (job?.state === "done" || job?.kind === "import");
  const mayPreview = !job || (Boolean(preview.error) && mayPass(preview.error));
  const question = summary && openQuestion(summary, transfer.choices);
  const isAsking = Boolean(question) || summary?.questions.some(({ answer }) => answer === null);
  const changed = summary ? summary.new_images + summary.updated_images : 0;
  return (
    <>
      <Card
        title="Preview"
        about={summary ? inWords(summary) : `${counted(transfer.file_count, "file")} received.`}
        actions={
          <>
            <button disabled={discard.isPending} onClick={() => discard.mutate({ params })}>
              Discard
            </button>
            {mayPreview && <button onClick={() => change({})}>Preview these files</button>}
            <button
              className="primary"
              disabled={busy || !seen || !changed || isAsking}
              onClick={() => confirm.mutate({ params, body: { preview: job?.id } })}
            >
              {changed ? `Import ${counted(changed, "image")}` : "Import"}
            </button>
          </>
        }
      >
        <Problem error={preview.error ?? confirm.error ?? discard.error} />
        {summary && <ChoicesForm summary={summary} choices={choices} onChange={change} />}
        {job && <JobProgress job={job} key={job.id} />}
        {question && <Notice tone="warn">{question}</Notice>}
        {summary && <Questions questions={summary.questions} choices={choices} onChange={change} />}
        {summary && !changed && !isAsking && summary.unchanged_images > 0 && (
          <Notice>The project already has all of this.</Notice>
        )}
        {summary?.simulated && (
          <Notice>There are simulated images here, and figures from them will say so.</Notice>
        )}
        {summary && <Remarks summary={summary} />}
      </Card>
      {summary && job && (
        <>
          <PreviewImages transfer={transfer} choices={choices} onChange={change} />
          <SubjectSplits subjects={summary.subjects} choices={choices} onChange={change} />
          <PreviewFiles transfer={transfer} choices={choices} onChange={change} />
        </>
      )}
    </>
  );
}

function openQuestion(summary: Schema<"ImportSummary">, choices: Choices): string | undefined {
  const [stack] = summary.multi_page_files;
  if (stack && !choices.pages) {
    return `${stack} has several pages. Are they channels of one image, or separate images? Choose under “Pages”.`;
  }
  if (summary.without_subject) {
    return `${counted(summary.without_subject, "image has", "images have")} no subject. Say above where to take it from, type it in, or drop a metadata sheet.`;
  }
}

function inWords(summary: Schema<"ImportSummary">): string {
  const parts: [number, string][] = [
    [1, counted(summary.new_images, "new image")],
    [summary.updated_images, `${fixed(summary.updated_images)} to update`],
    [summary.unchanged_images, `${fixed(summary.unchanged_images)} already there`],
    [
      summary.images_with_points,
      `${counted(summary.points, "point")} on ${counted(summary.images_with_points, "image")}`,
    ],
    [summary.proposed_points, `${fixed(summary.proposed_points)} of them as proposals`],
    [summary.duplicate_points, `${counted(summary.duplicate_points, "duplicate point")} left out`],
    [summary.points_outside, `${counted(summary.points_outside, "point")} outside left out`],
    [summary.tables.length, `details from ${summary.tables.join(", ")}`],
    [summary.hinted_images, `${fixed(summary.hinted_images)} with a nominal place in a montage`],
    [summary.without_scale, `${fixed(summary.without_scale)} without a scale`],
  ];
  return parts.flatMap(([count, words]) => (count ? [words] : [])).join(" · ");
}
