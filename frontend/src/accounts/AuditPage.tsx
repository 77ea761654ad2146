import { keepPreviousData } from "@tanstack/react-query";
import { api, type Schema } from "../api/client";
import { useProject } from "../api/context";
import { Loaded } from "../ui/feedback";
import { moment } from "../ui/format";
import { Empty, Page } from "../ui/layout";
import { Pager, usePage } from "../ui/Pager";

export function ProjectAuditPage() {
  const log = api.useQuery(
    "get",
    "/api/projects/{project_id}/audit",
    { params: { path: { project_id: useProject().id }, query: { page: usePage() } } },
    { placeholderData: keepPreviousData },
  );
  return (
    <Page title="Audit log" about="Who changed or downloaded what in this project.">
      <Loaded query={log}>{(page) => <Entries page={page} />}</Loaded>
    </Page>
  );
}

export function LabAuditPage() {
  const log = api.useQuery(
    "get",
    "/api/audit",
    { params: { query: { page: usePage() } } },
    { placeholderData: keepPreviousData },
  );
  return (
    <Page title="The lab's audit log" about="Every project's log, and sign-ins.">
      <Loaded query={log}>{(page) => <Entries page={page} withProjects />}</Loaded>
    </Page>
  );
}

function What({ entry }: { entry: Schema<"AuditEntry"> }) {
  // A mend's particulars are whole sentences, which say it all.
  if (/^[A-Z].*\.$/.test(entry.detail)) return entry.detail;
  return (
    <>
      {entry.action}{" "}
      <span className="muted">
        {[entry.image, entry.subject, entry.detail].filter(Boolean).join(" · ")}
      </span>
    </>
  );
}

function Entries({ page, withProjects }: { page: Schema<"AuditPage">; withProjects?: boolean }) {
  if (page.count === 0) {
    return <Empty title="Nothing yet">Change a setting or import images, and it shows here.</Empty>;
  }
  return (
    <div className="card stack">
      <table>
        <thead>
          <tr>
            <th>When</th>
            <th>Who</th>
            {withProjects && <th>Project</th>}
            <th>What</th>
            <th>From</th>
          </tr>
        </thead>
        <tbody>
          {page.results.map((entry) => (
            <tr key={entry.id}>
              <td style={{ whiteSpace: "nowrap" }}>{moment(entry.at)}</td>
              <td>{entry.username ?? "–"}</td>
              {withProjects && <td className="name">{entry.project}</td>}
              <td className="name">
                <What entry={entry} />
              </td>
              <td className="muted">{entry.address || "the server"}</td>
            </tr>
          ))}
        </tbody>
      </table>
      <Pager of={page} />
    </div>
  );
}
