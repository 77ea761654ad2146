import { useMemo, useState } from "react";
import { Link, useParams, useSearchParams } from "react-router";

import { api, queryClient } from "../api/client";
import { newKey } from "../draft/changes";
import { useKindNouns, useProject } from "../api/context";
import { Badge, Loaded } from "../ui/feedback";
import { counted, duration, moment } from "../ui/format";
import { FormModal } from "../ui/forms";
import { Empty, Page } from "../ui/layout";
import { ReviewersComments } from "./CommentList";
import { ComparisonViewer } from "./ComparisonViewer";
import { UndoApproval } from "./UndoApproval";
import {
  VERSION,
  type Version,
  byline,
  contents,
  correctionsOf,
  latestMain,
  pinsOf,
  useVersionPath,
  useVersions,
} from "./versions";

const REVIEWS = {
  waiting: <Badge tone="info">Waits for review</Badge>,
  approved: <Badge tone="good">Approved</Badge>,
  returned: <Badge tone="warn">Returned</Badge>,
  superseded: <Badge>Not reviewed</Badge>,
  "": null,
};

export function HistoryPage() {
  const imageId = Number(useParams().imageId);
  const versions = useVersions(imageId);
  const image = `/projects/${useProject().id}/images/${imageId}`;
  const links = (
    <>
      <Link className="button" to={`${image}/analysis`}>
        Measurements
      </Link>
      <Link className="button" to={image}>
        Open the image
      </Link>
    </>
  );
  return (
    <Page title="History" about={versions.data?.[0]?.image_name} actions={links}>
      <Loaded query={versions}>
        {(data) =>
          data.length ? (
            <Versions key={imageId} versions={data} />
          ) : (
            <Empty title="This image has no versions yet">
              Open the image, correct its marks and submit. Each submit is kept here as a version.
            </Empty>
          )
        }
      </Loaded>
    </Page>
  );
}

function Versions({ versions }: { versions: Version[] }) {
  const [search, setSearch] = useSearchParams();
  const named = (name: string) => versions.find(({ number }) => `${number}` === search.get(name));
  const version = named("version") ?? versions[0];
  const against = named("against");
  const show = (number: number, other = "") =>
    setSearch({ version: `${number}`, ...(other && { against: other }) }, { replace: true });
  const [focus, setFocus] = useState<{ x: number; y: number }>();
  const focusOn = (x: number, y: number) => setFocus({ x, y });
  const [restoring, setRestoring] = useState(false);
  const pins = useMemo(() => pinsOf(version.comments), [version]);
  const { role, review_required } = useProject();
  const isLatest = version === latestMain(versions);
  const mayRestore =
    !isLatest && (role === "lead" || (role === "grader" && version.grading_pass === "main"));
  const mayUndo = isLatest && role === "lead" && review_required && version.review === "approved";
  return (
    <div className="history">
      <div className="history-side stack">
        <ul className="version-list" aria-label="Versions">
          {versions.map((each) => (
            <li key={each.id} className="stack">
              <button
                type="button"
                aria-current={each === version}
                onClick={() => show(each.number)}
              >
                <Summary version={each} />
              </button>
              {each === version && <ReviewersComments version={version} onShow={focusOn} />}
            </li>
          ))}
        </ul>
      </div>
      <div className="stack">
        <div className="row spread">
          <label className="row">
            Version {version.number}, compared with
            <select
              value={against?.number ?? ""}
              onChange={(event) => show(version.number, event.target.value)}
            >
              <option value="">what it started from</option>
              {versions
                .filter((each) => each !== version)
                .map((each) => (
                  <option key={each.id} value={each.number}>
                    version {each.number}
                  </option>
                ))}
            </select>
          </label>
          {mayUndo && (
            <UndoApproval key={version.id} version={version}>
              Undo the approval
            </UndoApproval>
          )}
          {mayRestore && (
            <button type="button" onClick={() => setRestoring(true)}>
              Restore version {version.number}…
            </button>
          )}
        </div>
        <ComparisonViewer
          version={version}
          query={{ against: against?.id }}
          pins={pins}
          focus={focus}
          onShow={focusOn}
        />
      </div>
      {restoring && (
        <RestoreDialog
          version={version}
          newest={versions[0].number}
          onRestored={show}
          onClose={() => setRestoring(false)}
        />
      )}
    </div>
  );
}

function Summary({ version }: { version: Version }) {
  return (
    <>
      <span className="row">
        <strong>Version {version.number}</strong>
        {version.is_reference && <Badge tone="good">Reference</Badge>}
        {REVIEWS[version.review]}
      </span>
      <span>{byline(version)}</span>
      {version.created_at && <small className="muted">{moment(version.created_at)}</small>}
      <small className="muted">{contents(version, useKindNouns())}</small>
      {version.seconds_spent > 0 && (
        <small className="muted">
          {counted(correctionsOf(version), "correction")} in {duration(version.seconds_spent)}
        </small>
      )}
    </>
  );
}

interface RestoreProps {
  version: Version;
  /** The number of the image's newest version. */
  newest: number;
  onRestored: (number: number) => void;
  onClose: () => void;
}

function RestoreDialog({ version, newest, onRestored, onClose }: RestoreProps) {
  const [body] = useState(() => ({ key: newKey(), newest_seen: newest }));
  const path = useVersionPath(version);
  const restore = api.useMutation("post", `${VERSION}/restore`, {
    // A refusal may speak of a newer version, which the list must then show.
    onError: () => void queryClient.invalidateQueries(),
    onSuccess: ({ number }) => {
      onRestored(number);
      onClose();
    },
  });
  return (
    <FormModal
      title={`Restore version ${version.number}?`}
      action="Restore"
      mutation={restore}
      onSubmit={() => restore.mutate({ params: { path }, body })}
      onClose={onClose}
    >
      <p>
        Its marks become a new version, and the editor starts from them. Nothing is lost: every
        version stays in the history, and so do any edits that nobody has submitted yet.
      </p>
    </FormModal>
  );
}
