import type { Schema } from "../api/client";
import { useKindNouns } from "../api/context";
import { Badge } from "../ui/feedback";
import { counted, duration, moment } from "../ui/format";
import { type Comparison, type Version, byline, changesOf, contents } from "./versions";

export type Since = "review" | "reference";

interface Props {
  version: Version;
  context: Schema<"ReviewContext">;
  comparison: Comparison;
  since: Since;
  onSince: (since: Since) => void;
}

/** All that a reviewer is asked to vouch for, however many submits it took, and whose it is. */
export function ReviewSummary({ version, context, comparison, since, onSince }: Props) {
  const nouns = useKindNouns();
  const { number_before, kinds_before, region, region_before } = comparison;
  const start = number_before === null ? "the start" : `version ${number_before}`;
  const wasReturned = context.returned.length > 0;
  return (
    <section className="stack review-summary" aria-label="What is new">
      <div>
        {wasReturned && <Badge tone="warn">Back after a return</Badge>}
        <p>{byline(version)}</p>
        {version.created_at && <p className="muted">{moment(version.created_at)}</p>}
        <p className="muted">{contents(version, nouns)}</p>
      </div>
      <div>
        <strong>
          {counted(changesOf(comparison).length, "correction")} since {start}
        </strong>
        {JSON.stringify(region) !== JSON.stringify(region_before) && <p>The outlines changed.</p>}
        {version.kinds
          .filter((kind) => !kinds_before.includes(kind))
          .map((kind) => (
            <p key={kind}>The {nouns[kind]} now count as graded.</p>
          ))}
        {kinds_before
          .filter((kind) => !version.kinds.includes(kind))
          .map((kind) => (
            <p key={kind}>The {nouns[kind]} no longer count as graded.</p>
          ))}
        {context.authors.map(({ username, corrections, seconds_spent }) => (
          <p key={username} className="muted">
            {username}: {counted(corrections, "correction")} in {duration(seconds_spent)}
            {wasReturned && " since the return"}
          </p>
        ))}
      </div>
      {wasReturned && (
        <label className="row">
          <input
            type="checkbox"
            checked={since === "reference"}
            onChange={({ target }) => onSince(target.checked ? "reference" : "review")}
          />
          Include what was returned
        </label>
      )}
    </section>
  );
}
