import { Download } from "lucide-react";
import { Fragment } from "react";
import { download, toCsv, type Row } from "../charts/download";
import { useKindTitles, useProject } from "../api/context";
import { Badge } from "../ui/feedback";
import { counted, fixed } from "../ui/format";
import { Card } from "../ui/layout";
import { FigureLink } from "./FigureLink";
import { binName, binsOf, scoreLink, type Scored } from "./figures";

const COLUMNS = [
  "channel_set",
  "kind",
  "eccentricity",
  "images",
  "subjects",
  "recall",
  "precision",
  "f1",
  "f1_low",
  "f1_high",
  "mean_distance_px",
  "true_positives",
  "false_positives",
  "false_negatives",
] as const;

export function scoreRows(scores: Scored[]): Row[] {
  return scores.map((row) => ({
    model: row.name,
    architecture: row.architecture,
    ...Object.fromEntries(COLUMNS.map((column) => [column, row[column]])),
  }));
}

/** Table 1 of Kulyabin et al. */
export function ScoreTable({ scores }: { scores: Scored[] }) {
  const { simulated_label: simulated } = useProject();
  const titles = useKindTitles();
  const bins = binsOf(scores);
  const overall = scores.filter((row) => row.eccentricity === "all");
  const namesKinds = overall.some((row) => row.kind !== "cone");
  const rows = scoreRows(scores).map((row) => (simulated ? { ...row, data: simulated } : row));
  const save = (
    <button
      className="quiet small"
      aria-label="Download Scores as CSV"
      onClick={() => download("Scores.csv", "text/csv", toCsv(rows))}
    >
      <Download /> CSV
    </button>
  );
  return (
    <Card
      title="Scores"
      about={`Means over the ${simulated && `${simulated} `}test images, as they are labelled now. Each F1 leads to its images, worst first.`}
      actions={save}
    >
      <div className="scrolls">
        <table className="dashboard-scores">
          <thead>
            <tr>
              <th rowSpan={2}>Model</th>
              {namesKinds && <th rowSpan={2}>Kind</th>}
              {bins.map((bin) => (
                <th key={bin} colSpan={4} scope="colgroup" className="dashboard-group">
                  {bin === "all" ? "All eccentricities" : binName(bin)}{" "}
                  <span className="muted">
                    {counted(
                      Math.max(
                        ...scores
                          .filter((row) => row.eccentricity === bin)
                          .map((row) => row.images),
                      ),
                      "image",
                    )}
                  </span>
                </th>
              ))}
            </tr>
            <tr>
              {bins.map((bin) => (
                <Fragment key={bin}>
                  <th className="dashboard-group">Recall</th>
                  <th>Precision</th>
                  <th>{bin === "all" ? "F1 (95% interval)" : "F1"}</th>
                  <th>{bins.length > 1 ? "Dist. px" : "Distance (px)"}</th>
                </Fragment>
              ))}
            </tr>
          </thead>
          <tbody>
            {overall.map(({ model, kind, name, architecture, current }) => (
              <tr key={`${model} ${kind}`}>
                <th scope="row">
                  {name} {current && <Badge tone="good">Current</Badge>}
                  <small className="muted">{architecture}</small>
                </th>
                {namesKinds && <td>{titles[kind]}s</td>}
                {bins.map((bin) => (
                  <Cells
                    key={bin}
                    score={scores.find(
                      (row) => row.model === model && row.kind === kind && row.eccentricity === bin,
                    )}
                  />
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </Card>
  );
}

function Cells({ score }: { score: Scored | undefined }) {
  const isOverall = score?.eccentricity === "all";
  const digits = isOverall ? 4 : 3;
  return (
    <>
      <td className="dashboard-group">{fixed(score?.recall, digits)}</td>
      <td>{fixed(score?.precision, digits)}</td>
      <td>
        {score ? <FigureLink to={scoreLink(score)}>{fixed(score.f1, digits)}</FigureLink> : "–"}
        {isOverall && score.f1_low != null && (
          <small className="muted">
            {fixed(score.f1_low, 3)} to {fixed(score.f1_high, 3)}
          </small>
        )}
      </td>
      <td>{fixed(score?.mean_distance_px, 2)}</td>
    </>
  );
}
