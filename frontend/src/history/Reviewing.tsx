import { type ReactNode, useEffect, useMemo, useRef, useState } from "react";
import { Link } from "react-router";

import { api, queryClient } from "../api/client";
import { useUser } from "../api/context";
import { Problem } from "../ui/feedback";
import { counted } from "../ui/format";
import { Field } from "../ui/forms";
import { useStored } from "../ui/useStored";
import { CommentList, ReviewersComments } from "./CommentList";
import { ComparisonViewer } from "./ComparisonViewer";
import { ReviewSummary, type Since } from "./ReviewSummary";
import {
  type Comment,
  VERSION,
  type Version,
  pinsOf,
  useComparison,
  useVersionPath,
} from "./versions";

const BLANK: Comment = { text: "", x: null, y: null };
/** A second click, meant for the last image, must not decide on one that nobody has looked at. */
const FIRST_LOOK_MS = 1000;

interface Props {
  version: Version;
  onApproved: (version: Version) => void;
  /** The choice of image. */
  children: ReactNode;
}

export function Reviewing({ version, onApproved, children }: Props) {
  const params = { path: useVersionPath(version) };
  // By image, so that they also outlast a newer version that arrives while they are typed.
  const [{ comments, unfinished }, setTyped] = useStored(
    `coneloop:comments:${useUser().id}:${version.image}`,
    { comments: [] as Comment[], unfinished: BLANK },
  );
  const approve = api.useMutation("post", `${VERSION}/approve`, {
    onSuccess(approved) {
      setTyped(null);
      onApproved(approved);
    },
  });
  const giveBack = api.useMutation("post", `${VERSION}/return`, {
    onSuccess: () => setTyped(null),
  });
  const context = api.useQuery("get", `${VERSION}/review`, { params });
  const [since, setSince] = useState<Since>("review");
  const comparison = useComparison(version, { since }).data;
  const hasLooked = useFirstLook(Boolean(comparison && context.data));

  const [focus, setFocus] = useState<{ x: number; y: number }>();
  const focusOn = (x: number, y: number) => setFocus({ x, y });
  const box = useRef<HTMLTextAreaElement>(null);
  const asked = context.data?.returned.at(0)?.comments;
  const pins = useMemo(
    () => [
      ...pinsOf(asked ?? []).map((pin) => ({ ...pin, label: `Asked: ${pin.label}` })),
      ...pinsOf([...comments, unfinished]),
    ],
    [asked, comments, unfinished],
  );
  const all = unfinished.text.trim() ? [...comments, unfinished] : comments;
  const refusal: unknown = approve.error ?? giveBack.error;
  const busy =
    !hasLooked || [approve, giveBack].some(({ isPending, isSuccess }) => isPending || isSuccess);

  return (
    <div className="history">
      <div className="history-side stack">
        {children}
        <Problem error={context.error} />
        {context.data && comparison && (
          <ReviewSummary
            version={version}
            context={context.data}
            comparison={comparison}
            since={since}
            onSince={setSince}
          />
        )}
        <div className="row">
          <Link to={`../images/${version.image}/history`}>History</Link>
          <Link to={`../images/${version.image}?from=review`}>Correct it myself</Link>
        </div>
        {context.data?.returned.map((each) => (
          <ReviewersComments key={each.id} version={each} numbered onShow={focusOn} />
        ))}
        <CommentList
          comments={comments}
          onShow={focusOn}
          onRemove={(comment) =>
            setTyped({ comments: comments.filter((each) => each !== comment), unfinished })
          }
        />
        <Field
          label={`Comment ${comments.length + 1}`}
          hint={
            unfinished.x === null
              ? "Click the image to pin it to a place."
              : "Pinned. Click again to move the pin."
          }
        >
          <textarea
            ref={box}
            rows={3}
            maxLength={2000}
            value={unfinished.text}
            onChange={({ target }) =>
              setTyped({ comments, unfinished: { ...unfinished, text: target.value } })
            }
          />
        </Field>
        <button
          type="button"
          disabled={all === comments}
          onClick={() => setTyped({ comments: all, unfinished: BLANK })}
        >
          Add another comment
        </button>
        <div className="review-decision stack">
          <Problem error={refusal} />
          {Boolean(refusal) && (
            <button type="button" onClick={() => void queryClient.invalidateQueries()}>
              Show what waits now
            </button>
          )}
          {all.length > 0 && context.data && (
            <small className="muted">
              It goes back to {context.data.returns_to ?? "the grader with the shortest queue"}.
            </small>
          )}
          <div className="row spread">
            <button
              type="button"
              disabled={busy || !all.length}
              onClick={() => giveBack.mutate({ params, body: { comments: all } })}
            >
              Return{all.length > 0 && ` with ${counted(all.length, "comment")}`}
            </button>
            <button
              type="button"
              className="primary"
              disabled={busy || all.length > 0}
              title={all.length ? "Remove the comments to approve" : undefined}
              onClick={() => approve.mutate({ params })}
            >
              Approve
            </button>
          </div>
        </div>
      </div>
      <ComparisonViewer
        version={version}
        query={{ since }}
        pins={pins}
        focus={focus}
        onShow={focusOn}
        onClick={({ x, y }) => {
          setTyped({ comments, unfinished: { ...unfinished, x, y } });
          box.current?.focus();
        }}
      />
    </div>
  );
}

function useFirstLook(isShown: boolean): boolean {
  const [hasLooked, setHasLooked] = useState(false);
  useEffect(() => {
    if (!isShown) return;
    const timer = setTimeout(() => setHasLooked(true), FIRST_LOOK_MS);
    return () => clearTimeout(timer);
  }, [isShown]);
  return hasLooked;
}
