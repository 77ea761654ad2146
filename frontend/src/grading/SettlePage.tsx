import { Link, useNavigate, useParams } from "react-router";
import { api } from "../api/client";
import { useProject, useUser } from "../api/context";
import { Loaded, Notice, Problem } from "../ui/feedback";
import { Empty, Page } from "../ui/layout";
import { useStored } from "../ui/useStored";
import { Settling } from "./Settling";
import type { Settlement, Side } from "./disputes";

const ROUTE = "/api/projects/{project_id}/images/{image_id}/settlement";

export function SettlePage() {
  const path = { project_id: useProject().id, image_id: Number(useParams().imageId) };
  const settlement = api.useQuery("get", ROUTE, { params: { path } });
  const back = <Link to="../second-gradings">second gradings</Link>;
  return (
    <Page title="Settle the disagreements" about={settlement.data?.grading.name}>
      <Loaded query={settlement}>
        {(data) =>
          data.grading.settled || data.grading.disagreements + data.disputes.length === 0 ? (
            <Empty title="Nothing is left to settle here">Go back to the {back}.</Empty>
          ) : data.grading.returned ? (
            <Empty title="This image was returned to its grader">
              It can be settled once they have mended it and submitted it again. Go back to the{" "}
              {back}.
            </Empty>
          ) : (
            <Deciding key={data.first_version_id} settlement={data} />
          )
        }
      </Loaded>
    </Page>
  );
}

function Deciding({ settlement }: { settlement: Settlement }) {
  const { grading, disputes, first_version_id, unsubmitted_by } = settlement;
  const params = { path: { project_id: useProject().id, image_id: grading.image_id } };
  const navigate = useNavigate();
  const [sides, setSides] = useStored(
    `coneloop:settling:${useUser().id}:${first_version_id}:${disputes.length}`,
    Array<Side | null>(disputes.length).fill(null),
  );
  const save = api.useMutation("post", ROUTE, {
    onSuccess() {
      setSides(null);
      return navigate("../second-gradings");
    },
  });
  const decided = sides.filter((side) => side !== null);
  const saving = (
    <div className="stack">
      {unsubmitted_by.length > 0 && (
        <Notice tone="warn">
          Edits by {unsubmitted_by.join(", ")} have not been submitted, and are not shown here.
          Saving moves them to the image’s history.
        </Notice>
      )}
      <Problem error={save.error} />
      <button
        className="primary"
        disabled={decided.length < sides.length || save.isPending}
        onClick={() => save.mutate({ params, body: { first_version_id, sides: decided } })}
      >
        Save as the checked version
      </button>
    </div>
  );
  if (!disputes.length) {
    return (
      <Empty title="The two now agree" actions={saving}>
        The image has been corrected since the second grading, and no disagreement is left.
      </Empty>
    );
  }
  function decide(next: (Side | null)[]) {
    setSides(next);
    save.reset();
  }
  return (
    <Settling settlement={settlement} sides={sides} onDecide={decide}>
      {saving}
    </Settling>
  );
}
