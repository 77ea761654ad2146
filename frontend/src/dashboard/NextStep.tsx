import { ArrowRight, ChartLine, MousePointerClick, RefreshCw, Upload } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "react-router";
import { StartIteration } from "../iterations/StartIteration";
import { JobProgress } from "../jobs/JobProgress";
import { useProject } from "../api/context";
import { counted } from "../ui/format";
import { Card } from "../ui/layout";
import { imageCount, type Dashboard } from "./figures";

const STEPS = [
  [
    Upload,
    "Import",
    "Bring in your images, with any points you already have. Cones are proposed straight away.",
  ],
  [
    MousePointerClick,
    "Correct",
    "Graders work through their queues, and mend what the proposals got wrong.",
  ],
  [
    RefreshCw,
    "Iterate",
    "The model learns from the corrections, and chooses the images to grade next.",
  ],
  [
    ChartLine,
    "Watch",
    "Accuracy on your test subjects, and the corrections that each image needs, appear here.",
  ],
] as const;

/** For a project that has no images. */
export function Guide() {
  const isLead = useProject().role === "lead";
  return (
    <Card
      title="Start with your images"
      about="A study goes round these steps until the proposals hardly need correcting."
    >
      <ol className="dashboard-guide">
        {STEPS.map(([Icon, title, text], index) => (
          <li key={title}>
            <Icon />
            <h3>
              {index + 1}. {title}
            </h3>
            <p className="muted">{text}</p>
          </li>
        ))}
      </ol>
      <div className="row">
        {isLead ? (
          <>
            <Link className="button primary" to="../import">
              Import images
            </Link>
            <Link className="button" to="../team">
              Add graders
            </Link>
          </>
        ) : (
          <p className="muted">A lead of this project imports the images.</p>
        )}
      </div>
    </Card>
  );
}

export function NextStep({ data }: { data: Dashboard }) {
  const { role } = useProject();
  const last = data.iterations.at(-1);
  if (last && !last.finished_at && last.job.state !== "cancelled") {
    const details = <Link to={`../iterations/${last.id}`}>Details</Link>;
    return (
      <Card title={`Iteration ${last.number}`} actions={details}>
        <JobProgress job={last.job} />
      </Card>
    );
  }
  const step = role === "lead" && advice(data);
  if (!step) return null;
  return (
    <div className="row spread dashboard-next">
      <p>
        <strong>Next:</strong> {step[0]}
      </p>
      {step[1]}
    </div>
  );
}

function go(to: string, label: string) {
  return (
    <Link className="button primary" to={`../${to}`}>
      {label} <ArrowRight />
    </Link>
  );
}

function advice({
  counts,
  graders,
  iterations,
  progress,
  up_to_date,
}: Dashboard): [string, ReactNode] | null {
  const waiting = imageCount(counts, undefined, "queued", "returned");
  const unreviewed = imageCount(counts, undefined, "in_review");
  const checked = imageCount(counts, "train", "checked");
  const learned = Math.max(
    0,
    ...iterations.filter((one) => one.finished_at).map((one) => one.labelled_images),
  );
  const fresh = checked - learned;
  if (!imageCount(counts, "train")) {
    return [
      "every subject is a test subject. Give the model some to learn from.",
      go("subjects", "Split the subjects"),
    ];
  }
  if (fresh > 0 && !imageCount(counts, "train", "queued", "returned", "in_review")) {
    return [
      `let the model learn from ${counted(fresh, "newly checked image")}.`,
      <StartIteration primary key="start" />,
    ];
  }
  if (unreviewed)
    return [`review ${counted(unreviewed, "submitted image")}.`, go("review", "Review")];
  if (progress?.trend === "stopped") return ["analyse the mosaics.", go("analysis", "Analyse")];
  if (waiting && !graders) {
    return [
      `correct the ${counted(waiting, "image")} in the queue, or add graders to share them.`,
      go("queue", "Open the queue"),
    ];
  }
  if (waiting)
    return [
      `the graders correct the ${counted(waiting, "image")} in their queues.`,
      go("team", "See who has what"),
    ];
  if (!up_to_date) return null;
  if (imageCount(counts, "train", "unlabelled")) {
    return [
      "the queues are empty. Assign more images to grade.",
      go("images?status=unlabelled", "Choose images"),
    ];
  }
  return [
    "there is nothing new to learn from. Analyse the mosaics, or import more images.",
    go("analysis", "Analyse"),
  ];
}
