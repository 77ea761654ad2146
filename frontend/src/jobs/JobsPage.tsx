import { api } from "../api/client";
import { useProject } from "../api/context";
import { Badge, Loaded } from "../ui/feedback";
import { duration, moment } from "../ui/format";
import { Empty, Page } from "../ui/layout";
import { JobProgress } from "./JobProgress";
import type { Job } from "./useJob";

function Outcome({ job }: { job: Job }) {
  if (job.state !== "done") return <JobProgress job={job} />;
  const milliseconds = Date.parse(job.finished_at ?? "") - Date.parse(job.started_at ?? "");
  return <Badge tone="good">Done in {duration(Math.max(1, milliseconds / 1000))}</Badge>;
}

export function JobsPage() {
  const jobs = api.useQuery(
    "get",
    "/api/projects/{project_id}/jobs",
    { params: { path: { project_id: useProject().id } } },
    { refetchInterval: 5000 },
  );
  return (
    <Page title="Background work" about="What the workers are doing, and have done.">
      <Loaded query={jobs}>
        {(rows) =>
          rows.length === 0 ? (
            <Empty title="No work yet">
              Import images or start an iteration, and you can follow it here.
            </Empty>
          ) : (
            <div className="card">
              <table>
                <thead>
                  <tr>
                    <th>Work</th>
                    <th>Asked for</th>
                    <th style={{ width: "55%" }}>State</th>
                  </tr>
                </thead>
                <tbody>
                  {rows.map((job) => (
                    <tr key={job.id}>
                      <td>{job.title}</td>
                      <td>{moment(job.created_at)}</td>
                      <td>
                        <Outcome job={job} />
                      </td>
                    </tr>
                  ))}
                </tbody>
              </table>
            </div>
          )
        }
      </Loaded>
    </Page>
  );
}
