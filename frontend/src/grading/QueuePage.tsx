import { keepPreviousData } from "@tanstack/react-query";
import { Play } from "lucide-react";
import { Link } from "react-router";
import { api, type Schema } from "../api/client";
import { ImageLink } from "../images/ImageLink";
import { useProject } from "../api/context";
import { Badge, Loaded, Problem } from "../ui/feedback";
import { counted } from "../ui/format";
import { Empty, Page } from "../ui/layout";
import { Pager, usePage } from "../ui/Pager";
import { useNextImage } from "./useNextImage";

export function QueuePage() {
  const project = useProject();
  const next = useNextImage();
  const queue = api.useQuery(
    "get",
    "/api/projects/{project_id}/queue",
    { params: { path: { project_id: project.id }, query: { page: usePage() } } },
    { refetchInterval: 5000, placeholderData: keepPreviousData },
  );
  const count = queue.data?.count ?? 0;
  return (
    <Page
      title="My queue"
      about={count > 0 && `${counted(count, "image waits", "images wait")} for you.`}
      actions={
        count > 0 && (
          <button className="primary" disabled={next.isPending} onClick={() => next.go()}>
            <Play /> Start grading
          </button>
        )
      }
    >
      <Problem error={next.error} />
      <Loaded query={queue}>{(page) => (count ? <Entries page={page} /> : <Nothing />)}</Loaded>
    </Page>
  );
}

function Nothing() {
  return (
    <Empty title="Your queue is empty">
      {useProject().role === "lead" ? (
        <>
          Start an <Link to="../iterations">iteration</Link> to have the next images chosen, or
          assign some <Link to="../images">images</Link> to yourself. The{" "}
          <Link to="../team">team</Link> page shows the others' queues.
        </>
      ) : (
        <>
          New images appear here when your lead starts an iteration or assigns some. Until then you
          can look through all the <Link to="../images">images</Link>.
        </>
      )}
    </Empty>
  );
}

function Entries({ page }: { page: Schema<"QueuePage"> }) {
  return (
    <div className="card stack">
      <table className="image-table">
        <thead>
          <tr>
            <th>Image</th>
            <th>Why it is here</th>
          </tr>
        </thead>
        <tbody>
          {page.results.map((entry) => (
            <tr key={entry.image_id}>
              <td>
                <ImageLink id={entry.image_id} name={entry.name} />
              </td>
              <td>
                {entry.blind ? (
                  <Badge tone="info">Blind second grading</Badge>
                ) : entry.returned ? (
                  <Badge tone="warn">Returned with comments</Badge>
                ) : (
                  <span className="muted">{entry.reason || "Chosen for grading."} </span>
                )}
                {entry.for_anybody && <Badge>For anybody</Badge>}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
      <Pager of={page} />
    </div>
  );
}
