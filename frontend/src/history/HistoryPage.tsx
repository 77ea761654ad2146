import { useMemo, useState } from "react";
import { Link, useParams, useSearchParams } from "react-router";

import { api } from "../api/client";
import { newKey } from "../draft/changes";
import { useProject } from "../api/context";
import { Badge, Loaded } from "../ui/feedback";
import { counted, duration, moment } from "../ui/format";
import { FormModal } from "../ui/forms";
import { Empty, Page } from "../ui/layout";
import { ReviewersComments } from "./CommentList";
import { ComparisonViewer } from "./ComparisonViewer";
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
  const mayRestore = useProject().role !== "viewer" && version !== latestMain(versions);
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
          {mayRestore && (
            <button type="button" onClick={() => setRestoring(true)}>
              Restore version {version.number}…
            </button>
          )}
        </div>
        <ComparisonViewer
          version={version}
          against={against?.id}
          pins={pins}
          focus={focus}
          onShow={focusOn}
        />
      </div>
      {restoring && (
        <RestoreDialog version={version} onRestored={show} onClose={() => setRestoring(false)} />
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
      <small className="muted">{moment(version.created_at)}</small>
      <small className="muted">{contents(version)}</small>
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
  onRestored: (number: number) => void;
  onClose: () => void;
}

function RestoreDialog({ version, onRestored, onClose }: RestoreProps) {
  const [key] = useState(newKey);
  const path = useVersionPath(version);
  const restore = api.useMutation("post", `${VERSION}/restore`, {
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
      onSubmit={() => restore.mutate({ params: { path }, body: { key } })}
      onClose={onClose}
    >
      <p>
        Its marks become a new version, and the editor starts from them. Nothing is lost: every
        version stays in the history, and so do any edits that nobody has submitted yet.
      </p>
    </FormModal>
  );
}
