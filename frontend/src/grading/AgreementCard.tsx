import { Link } from "react-router";
import { api, type Schema } from "../api/client";
import { useKindNouns, useProject } from "../api/context";
import { Loaded, SimulatedBadge } from "../ui/feedback";
import { counted, fixed } from "../ui/format";
import { Card } from "../ui/layout";

type Row = Schema<"AgreementRow">;

export function AgreementCard() {
  const project = useProject();
  const agreement = api.useQuery("get", "/api/projects/{project_id}/agreement", {
    params: { path: { project_id: project.id } },
  });
  const { rows = [], unsettled = 0, graded_twice = 0 } = agreement.data ?? {};
  return (
    <Card
      title="Agreement between graders"
      about={rows.length > 0 && "Against the first grader's marks: the mean over images (SD)."}
      actions={
        graded_twice > 0 && (
          <>
            <SimulatedBadge label={project.simulated_label} />
            {project.role === "lead" && (
              <Link className="button" to={`/projects/${project.id}/second-gradings`}>
                {unsettled ? `Settle ${counted(unsettled, "image")}` : "See the images"}
              </Link>
            )}
          </>
        )
      }
    >
      <Loaded query={agreement}>
        {({ waiting }) =>
          rows.length ? (
            <Rates rows={rows} />
          ) : graded_twice ? (
            <p className="muted">
              The two gradings of an image have so far had nothing in common to compare.
            </p>
          ) : (
            <NoneYet waiting={waiting} />
          )
        }
      </Loaded>
    </Card>
  );
}

function NoneYet({ waiting }: { waiting: number }) {
  const { id, role, second_grading_share } = useProject();
  return (
    <p className="muted">
      No image has been graded twice yet.{" "}
      {waiting > 0 ? (
        `${counted(waiting, "blind grading is", "blind gradings are")} in the queues.`
      ) : second_grading_share > 0 ? (
        "Images go to a second grader as they are submitted, which takes two people."
      ) : role === "lead" ? (
        <>
          Choose a share for blind second grading in the{" "}
          <Link to={`/projects/${id}/settings`}>settings</Link>.
        </>
      ) : (
        "A lead can switch on blind second grading."
      )}
    </p>
  );
}

function spread(rate: Row["dice"]): string {
  return fixed(rate?.mean, 3) + (rate?.sd == null ? "" : ` (${fixed(rate.sd, 3)})`);
}

function Rates({ rows }: { rows: Row[] }) {
  const nouns = useKindNouns();
  return (
    <table>
      <thead>
        <tr>
          <th>Marked by</th>
          <th>Kind</th>
          <th className="number">Images</th>
          <th className="number">True positive rate</th>
          <th className="number">False discovery rate</th>
          <th className="number">F1 (Dice)</th>
        </tr>
      </thead>
      <tbody>
        {[...rows]
          .sort((one, other) => one.kind.localeCompare(other.kind))
          .map((row) => (
            <tr key={row.method + row.kind}>
              <td>{row.method}</td>
              <td>{nouns[row.kind]}</td>
              <td className="number">{fixed(row.images)}</td>
              <td className="number">{spread(row.true_positive_rate)}</td>
              <td className="number">{spread(row.false_discovery_rate)}</td>
              <td className="number">{spread(row.dice)}</td>
            </tr>
          ))}
      </tbody>
    </table>
  );
}
