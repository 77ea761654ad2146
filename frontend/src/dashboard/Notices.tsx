import { Link } from "react-router";
import { JobProgress } from "../jobs/JobProgress";
import { useProject } from "../api/context";
import { Notice } from "../ui/feedback";
import { counted } from "../ui/format";
import { Card } from "../ui/layout";
import { imageCount, type Dashboard } from "./figures";

/** Whatever a reader must know before trusting the figures. */
export function Notices({ data }: { data: Dashboard }) {
  const isLead = useProject().role === "lead";
  const last = data.iterations.findLast((one) => one.finished_at);
  const passedOver =
    last && !last.took_over && !data.in_use.some((one) => one.model === last.model);
  return (
    <>
      {!data.up_to_date && (
        <div className="notice stack" data-tone="plain">
          <p>
            Labels, images or models have changed. The faded figures are out of date, and are
            catching up.
          </p>
          {data.updating && <JobProgress key={data.updating.id} job={data.updating} />}
        </div>
      )}
      {passedOver && (
        <Notice tone="warn">
          <strong>Iteration {last.number} did not take over.</strong> {last.verdict}{" "}
          {isLead && <Link to="../models">You can still choose it.</Link>}
        </Notice>
      )}
      {data.withheld && (
        <Notice>
          Some figures are left out until you have graded your blind images, since they come from
          those alone.
        </Notice>
      )}
      {data.overlaps.length > 0 && <Overlap data={data} />}
    </>
  );
}

function Overlap({ data: { overlaps, models } }: { data: Dashboard }) {
  const names = models
    .filter(({ id }) => overlaps.some((one) => one.model === id))
    .map(({ name }) => name);
  const images = Math.max(...overlaps.map((one) => one.images));
  const subjects = [...new Set(overlaps.flatMap((one) => one.subjects))].join(", ");
  const what = images
    ? `${images} of your test images`
    : "subjects with the same codes as your test subjects";
  return (
    <Notice tone="warn">
      <strong>Some scores {images ? "are" : "may be"} too kind.</strong> {names.join(", ")} learned
      from {what}
      {subjects && ` (${subjects})`}. For a fair figure, test on other subjects, or start an
      iteration from scratch.
    </Notice>
  );
}

export function NoScores({ data }: { data: Dashboard }) {
  const isLead = useProject().role === "lead";
  const test = (...statuses: string[]) => imageCount(data.counts, "test", ...statuses);
  let why = `No test image has been graded yet; ${counted(test("queued"), "is", "are")} in the queues. Their points start from the classical detector, since labels that began as a model’s would flatter it.`;
  if (!test())
    why =
      "The project has no test subjects. A model can only be measured on people that it has never seen.";
  else if (test("checked"))
    why = data.up_to_date
      ? "No model finds what the test images were graded for. An iteration will make one."
      : "The test images are being scored.";
  else if (test("in_review")) why = "The graded test images still wait for review.";
  return (
    <Card title="There is no F1 yet">
      <p className="muted dashboard-blank">
        <span>
          {why} {isLead && !test() && <Link to="../subjects">Choose test subjects.</Link>}
        </span>
      </p>
    </Card>
  );
}
