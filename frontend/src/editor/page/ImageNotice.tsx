/** Over the image: what others have done to it, and the offer of the grader's set-aside edits. */
import { useMutation, useQuery } from "@tanstack/react-query";
import { useId, useSyncExternalStore } from "react";

import { useProject, useUser } from "../../api/context";
import type { DraftSession } from "../../draft/types";
import { useImageStatus } from "../../draft/useDraft";
import { type Version, byline, isMain } from "../../history/versions";
import { Notice, Problem } from "../../ui/feedback";
import { counted } from "../../ui/format";

const SHOWN_VERSIONS = 3;

interface Props {
  session: DraftSession;
  /** Newest first. */
  versions: readonly Version[];
  onNext: () => void;
}

export function ImageNotice({ session, versions, onNext }: Props) {
  const { role } = useProject();
  const { username } = useUser();
  const { editable } = session.draft;
  const { version, knownVersion, replaced } = useImageStatus(session);
  const edited = useSyncExternalStore(session.subscribe, () => session.status.edited);
  const { data: setAside = 0 } = useQuery({
    queryKey: ["set-aside edits", useId()],
    queryFn: () => session.countSetAside(),
    enabled: editable,
    gcTime: 0,
  });
  const answer = useMutation({ mutationFn: (putBack: boolean) => session.answerOffer(putBack) });

  const submitted = !session.blind && version > knownVersion;
  if (!replaced && !submitted && !setAside) {
    return !editable && role !== "viewer" && <Notice>{session.readOnlyReason}</Notice>;
  }
  const newer = versions.filter((each) => each.number > knownVersion && isMain(each));
  const title = replaced
    ? "The marks on this image have been replaced"
    : submitted
      ? "This image has been submitted"
      : "Some of your work was set aside";
  return (
    <section className="card stack" role="alert" aria-label={title}>
      <h2>{title}</h2>
      {replaced && version === 0 && <p>They are now a detector’s proposals.</p>}
      {newer.slice(0, SHOWN_VERSIONS).map((each) => (
        <p key={each.id}>{describe(each, username)}</p>
      ))}
      {edited && <p>Later edits have yet to be submitted.</p>}
      {setAside > 0 && (
        <p>
          You had {counted(setAside, "unsubmitted change")} that these marks lack. Putting your work
          back can be undone, and the history keeps it either way.
        </p>
      )}
      <Problem error={answer.error} />
      <div className="row">
        {setAside > 0 ? (
          <>
            <button
              className="primary"
              disabled={answer.isPending}
              onClick={() => answer.mutate(true)}
            >
              Put my work back
            </button>
            <button disabled={answer.isPending} onClick={() => answer.mutate(false)}>
              Leave it out
            </button>
          </>
        ) : (
          <>
            <button onClick={() => session.acknowledge()}>Go on with these marks</button>
            {editable && !edited && <button onClick={onNext}>Next image</button>}
          </>
        )}
      </div>
    </section>
  );
}

function describe(version: Version, reader: string): string {
  const { number, submitted_by: submitter, authors } = version;
  if (!submitter) return `Version ${number}: ${byline(version)}.`;
  if (submitter === reader) return `You submitted version ${number}.`;
  const isAuthor = authors.some(({ username }) => username === reader);
  const credit = isAuthor ? " It has your work until then, under your name." : "";
  return `${submitter} submitted version ${number}.${credit}`;
}
