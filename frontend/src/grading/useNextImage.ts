import { useNavigate, useSearchParams } from "react-router";
import { api } from "../api/client";
import { useProject } from "../api/context";

/**
 * `go` opens the next image of the user's queue, or the queue's page when there is none. A lead who
 * came from Review goes back there.
 */
export function useNextImage() {
  const { id } = useProject();
  const navigate = useNavigate();
  const { mutate, isPending, error } = api.useMutation(
    "post",
    "/api/projects/{project_id}/queue/next",
    {
      onSuccess: ({ image_id }) =>
        navigate(`/projects/${id}/${image_id === null ? "queue" : `images/${image_id}`}`),
    },
  );
  const [search] = useSearchParams();
  function go(leavingImageId?: number) {
    if (search.get("from") === "review") void navigate(`/projects/${id}/review`);
    else mutate({ params: { path: { project_id: id } }, body: { after: leavingImageId } });
  }
  return { go, isPending, error };
}
