import { type ReactNode, useEffect, useMemo, useRef, useState } from "react";
import { Link } from "react-router";

import { api } from "../api/client";
import { Problem } from "../ui/feedback";
import { counted, duration, moment } from "../ui/format";
import { Field } from "../ui/forms";
import { CommentList } from "./CommentList";
import { ComparisonViewer } from "./ComparisonViewer";
import {
  type Comment,
  VERSION,
  type Version,
  byline,
  contents,
  correctionsOf,
  pinsOf,
  useVersionPath,
} from "./versions";

const BLANK: Comment = { text: "", x: null, y: null };

/** By version, so that a look at the history or at another image loses no comment. */
const UNSENT = new Map<number, { comments: Comment[]; unfinished: Comment }>();

interface Props {
  version: Version;
  /** The choice of image. */
  children: ReactNode;
}

export function Reviewing({ version, children }: Props) {
  const params = { path: useVersionPath(version) };
  const approve = api.useMutation("post", `${VERSION}/approve`);
  const giveBack = api.useMutation("post", `${VERSION}/return`);
  const [focus, setFocus] = useState<{ x: number; y: number }>();
  const focusOn = (x: number, y: number) => setFocus({ x, y });
  const [comments, setComments] = useState(UNSENT.get(version.id)?.comments ?? []);
  const [unfinished, setUnfinished] = useState(UNSENT.get(version.id)?.unfinished ?? BLANK);
  useEffect(() => {
    UNSENT.set(version.id, { comments, unfinished });
  }, [version.id, comments, unfinished]);
  const box = useRef<HTMLTextAreaElement>(null);
  const pins = useMemo(() => pinsOf([...comments, unfinished]), [comments, unfinished]);
  const all = unfinished.text.trim() ? [...comments, unfinished] : comments;
  const busy = [approve, giveBack].some(({ isPending, isSuccess }) => isPending || isSuccess);

  return (
    <div className="history">
      <div className="history-side stack">
        {children}
        <div>
          <p>{byline(version)}</p>
          <p className="muted">{moment(version.created_at)}</p>
          <p className="muted">{contents(version)}</p>
          <p className="muted">
            {counted(correctionsOf(version), "correction")} in {duration(version.seconds_spent)}
          </p>
        </div>
        <div className="row">
          <Link to={`../images/${version.image}/history`}>History</Link>
          <Link to={`../images/${version.image}`}>Correct it myself</Link>
        </div>
        <CommentList
          comments={comments}
          onShow={focusOn}
          onRemove={(comment) => setComments(comments.filter((each) => each !== comment))}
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
            onChange={(event) => setUnfinished({ ...unfinished, text: event.target.value })}
          />
        </Field>
        <button
          type="button"
          disabled={all === comments}
          onClick={() => {
            setComments(all);
            setUnfinished(BLANK);
          }}
        >
          Add another comment
        </button>
        <Problem error={approve.error ?? giveBack.error} />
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
      <ComparisonViewer
        version={version}
        pins={pins}
        focus={focus}
        onShow={focusOn}
        onClick={({ x, y }) => {
          setUnfinished({ ...unfinished, x, y });
          box.current?.focus();
        }}
      />
    </div>
  );
}
