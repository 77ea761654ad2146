import { Link } from "react-router";
import { api } from "../api/client";
import { useProject } from "../api/context";
import { Loaded, Problem } from "../ui/feedback";
import { Empty, Page } from "../ui/layout";
import { Pager, usePage } from "../ui/Pager";
import { DeletedTable } from "./DeletedTable";

export function DeletedImagesPage() {
  const path = { project_id: useProject().id };
  const deleted = api.useQuery("get", "/api/projects/{project_id}/deleted-images", {
    params: { path, query: { page: usePage() } },
  });
  const restoring = api.useMutation("post", "/api/projects/{project_id}/deleted-images/restore");
  const restore = (image_ids: number[] | null) =>
    restoring.mutate({ params: { path }, body: { image_ids } });
  return (
    <Page
      title="Deleted images"
      about="For 30 days, an image can be restored with all its versions."
      actions={
        Boolean(deleted.data?.count) && <button onClick={() => restore(null)}>Restore all</button>
      }
    >
      <Problem error={restoring.error} />
      <Loaded query={deleted}>
        {(page) =>
          page.count === 0 ? (
            <Empty title="Nothing to restore">
              Go back to the <Link to="../images">images</Link>.
            </Empty>
          ) : (
            <div className="card stack">
              <DeletedTable rows={page.results} onRestore={(id) => restore([id])} />
              <Pager of={page} />
            </div>
          )
        }
      </Loaded>
    </Page>
  );
}
