import { Link } from "react-router";
import { api } from "../api/client";
import { JobProgress } from "../jobs/JobProgress";
import { isActive } from "../jobs/useJob";
import { useProject } from "../api/context";
import { Loaded } from "../ui/feedback";
import { fixed, moment } from "../ui/format";
import { Card, Empty, Page } from "../ui/layout";
import { CrossValidations } from "./CrossValidations";
import { Outcome } from "./Outcome";
import { StartIteration } from "./StartIteration";
import { recipeOf, type Iteration } from "./words";

export function IterationsPage() {
  const project = useProject();
  const query = api.useQuery("get", "/api/projects/{project_id}/iterations", {
    params: { path: { project_id: project.id } },
  });
  return (
    <Page
      title="Iterations"
      about="Each one retrains the model on all checked images, scores it, and chooses what to grade next."
      actions={<StartIteration primary disabled={isActive(query.data?.[0]?.job)} />}
    >
      <Loaded query={query}>
        {(iterations) =>
          iterations.length ? (
            <History iterations={iterations} />
          ) : (
            <Empty title="No iterations yet">
              Once some training images have been checked,{" "}
              {project.role === "lead" ? "start" : "a lead starts"} the first one here. The model
              then learns from the corrections, and its next proposals need fewer.
            </Empty>
          )
        }
      </Loaded>
      <CrossValidations />
    </Page>
  );
}

function History({ iterations }: { iterations: Iteration[] }) {
  const [latest] = iterations;
  return (
    <Card title="So far">
      {!latest.finished_at && <JobProgress job={latest.job} />}
      <table>
        <thead>
          <tr>
            <th>Iteration</th>
            <th>Training</th>
            <th className="number">Learned from</th>
            <th className="number">Queued</th>
            <th>Outcome</th>
            <th>Started</th>
          </tr>
        </thead>
        <tbody>
          {iterations.map((iteration) => (
            <tr key={iteration.id}>
              <th scope="row">
                <Link to={String(iteration.id)}>Iteration {iteration.number}</Link>
              </th>
              <td>{recipeOf(iteration)}</td>
              <td className="number">{fixed(iteration.labelled_images)}</td>
              <td className="number">
                {fixed(iteration.finished_at ? iteration.selected_images : null)}
              </td>
              <td>
                <Outcome iteration={iteration} />
              </td>
              <td>{moment(iteration.created_at)}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </Card>
  );
}
