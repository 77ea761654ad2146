/** What a lead does to a montage as a whole. */
import { Download } from "lucide-react";
import { useState } from "react";
import { useNavigate } from "react-router";
import { api } from "../api/client";
import { useProject } from "../api/context";
import { JobProgress } from "../jobs/JobProgress";
import { isActive } from "../jobs/useJob";
import { Notice, Problem } from "../ui/feedback";
import { counted, fixed } from "../ui/format";
import { FormModal, Modal } from "../ui/forms";
import { MONTAGE, type Montage, refreshing, useParamsOf } from "./montage";

interface DialogProps {
  montage: Montage;
  onClose(): void;
}

export function Actions({ montage }: { montage: Montage }) {
  const [open, setOpen] = useState<{ Dialog: typeof PlaceAgain }>();
  const exporting = api.useMutation("post", `${MONTAGE}/export`);
  const params = useParamsOf(montage);
  const isBusy = isActive(montage.job ?? undefined);
  return (
    <>
      <button
        disabled={isBusy || !montage.pixels || exporting.isPending}
        onClick={() => exporting.mutate({ params })}
      >
        Export
      </button>
      <button disabled={isBusy} onClick={() => setOpen({ Dialog: PlaceAgain })}>
        Place again
      </button>
      <button onClick={() => setOpen({ Dialog: Remove })}>Remove</button>
      {open && <open.Dialog montage={montage} onClose={() => setOpen(undefined)} />}
      {(exporting.data || exporting.error) && (
        <Modal title="Export the montage" onClose={exporting.reset}>
          <p>A TIFF for each piece and channel, each piece's points, and the tiles' placements.</p>
          <Problem error={exporting.error} />
          {exporting.data && <Exported id={exporting.data.id} />}
          <div>
            <button onClick={exporting.reset}>Close</button>
          </div>
        </Modal>
      )}
    </>
  );
}

function Exported({ id }: { id: number }) {
  const path = { project_id: useProject().id, export_id: id };
  const { data, error } = api.useQuery(
    "get",
    "/api/projects/{project_id}/exports/{export_id}",
    { params: { path } },
    { refetchInterval: ({ state }) => isActive(state.data?.job) && 700 },
  );
  if (!data) return <Problem error={error} />;
  if (!data.summary) return <JobProgress job={data.job} />;
  return (
    <>
      {data.summary.notes.map((note) => (
        <Notice key={note} tone="warn">
          {note}
        </Notice>
      ))}
      <a
        className="button primary"
        href={`/api/projects/${path.project_id}/exports/${id}/download`}
        download
      >
        <Download aria-hidden /> Download ({fixed(Math.max(data.size / 1e6, 0.1), 1)} MB)
      </a>
    </>
  );
}

function usePlacing({ visit_id, eye }: Montage, onSuccess?: () => void) {
  const params = { path: { project_id: useProject().id } };
  const mutation = api.useMutation("post", "/api/projects/{project_id}/montages", {
    ...refreshing,
    onSuccess,
  });
  return {
    mutation,
    start: (afresh: boolean) => mutation.mutate({ params, body: { visit_id, eye, afresh } }),
  };
}

/** Says that images have come since the tiles were placed. */
export function Unplaced({ montage }: { montage: Montage }) {
  const { mutation, start } = usePlacing(montage);
  const isLead = useProject().role === "lead";
  if (!montage.unplaced_images || (montage.job && montage.job.state !== "done")) return null;
  return (
    <Notice>
      <div className="row spread">
        {counted(
          montage.unplaced_images,
          "image of this visit and eye is",
          "images of this visit and eye are",
        )}{" "}
        not in the montage yet.
        {isLead && (
          <button disabled={mutation.isPending} onClick={() => start(false)}>
            Add to the montage
          </button>
        )}
      </div>
      <Problem error={mutation.error} />
    </Notice>
  );
}

function PlaceAgain({ montage, onClose }: DialogProps) {
  const { mutation, start } = usePlacing(montage, onClose);
  return (
    <FormModal
      title="Place all tiles again"
      action="Place them"
      mutation={mutation}
      onClose={onClose}
      onSubmit={() => start(true)}
    >
      <p>
        Every join is looked for afresh, with the current model and hints. Pieces that you dragged
        may come loose. The fovea stays, and so does what you left out or rejected.
      </p>
    </FormModal>
  );
}

function Remove({ montage, onClose }: DialogProps) {
  const params = useParamsOf(montage);
  const navigate = useNavigate();
  const remove = api.useMutation("delete", MONTAGE, {
    onSuccess: () => navigate(`../subjects/${montage.subject_id}`),
  });
  return (
    <FormModal
      danger
      title="Remove this montage"
      action="Remove it"
      mutation={remove}
      onClose={onClose}
      onSubmit={() => remove.mutate({ params })}
    >
      <p>
        Its placements and its fovea go for good, and so do the positions that it gave. The images
        and their marks stay. Its windows leave the curves until their tiles have positions again.
      </p>
    </FormModal>
  );
}
