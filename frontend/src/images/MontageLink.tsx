import { Link, useNavigate } from "react-router";
import { api, type Schema } from "../api/client";
import { useProject } from "../api/context";
import { Badge, Problem } from "../ui/feedback";
import { counted } from "../ui/format";

/** The way to an eye's montage at a visit, or to make one. */
export function MontageLink({ subjectId, of }: { subjectId: number; of: Schema<"EyeAtVisit"> }) {
  const path = { project_id: useProject().id };
  const navigate = useNavigate();
  const { data: montages } = api.useQuery("get", "/api/projects/{project_id}/montages", {
    params: { path, query: { subject: subjectId } },
  });
  const make = api.useMutation("post", "/api/projects/{project_id}/montages", {
    onSuccess: ({ id }) => navigate(`../montages/${id}`),
  });
  const montage = montages?.find(({ visit_id, eye }) => visit_id === of.batch && eye === of.eye);
  if (montage) {
    return (
      <div className="row">
        <Link to={`../montages/${montage.id}`}>
          Montage of {counted(montage.placed_tiles, "tile")}
        </Link>
        {montage.loose_pieces > 0 && (
          <Badge tone="warn">{counted(montage.loose_pieces, "loose piece")}</Badge>
        )}
        {!montage.has_fovea && <Badge>No fovea yet</Badge>}
        {montage.has_fovea && <WindowCount montageId={montage.id} />}
      </div>
    );
  }
  if (!montages || of.images < 2) return null;
  const body = { visit_id: of.batch, eye: of.eye, afresh: false };
  return (
    <div>
      <button
        className="small"
        disabled={make.isPending}
        onClick={() => make.mutate({ params: { path }, body })}
      >
        Make a montage
      </button>
      <Problem error={make.error} />
    </div>
  );
}

function WindowCount({ montageId }: { montageId: number }) {
  const { data } = api.useQuery("get", "/api/projects/{project_id}/montages/{montage_id}/windows", {
    params: { path: { project_id: useProject().id, montage_id: montageId } },
  });
  if (!data) return null;
  const windows = [...data.places.flatMap(({ window }) => window ?? []), ...data.other_windows];
  const checked = windows.filter(({ status }) => status === "checked").length;
  if (!windows.length) return <Badge>No windows yet</Badge>;
  return (
    <Badge tone={checked === windows.length ? "good" : "info"}>
      {checked} of {counted(windows.length, "window")} checked
    </Badge>
  );
}
