/** What a grader sees in the editor when a reviewer has returned the image. */
import { useMemo } from "react";

import type { Pin } from "../viewer/layers";
import { ReviewersComments } from "./CommentList";
import { type Version, latestMain, pinsOf, useVersions } from "./versions";

function useReturnedVersion(imageId: number): Version | undefined {
  // A blind grader is refused the versions, and what was fetched before must not show either.
  const { data, error } = useVersions(imageId);
  const latest = error ? undefined : latestMain(data ?? []);
  return latest?.review === "returned" ? latest : undefined;
}

export function useReturnedPins(imageId: number): Pin[] {
  const comments = useReturnedVersion(imageId)?.comments;
  return useMemo(() => pinsOf(comments ?? []), [comments]);
}

interface Props {
  imageId: number;
  onShow: (x: number, y: number) => void;
}

export function ReturnedComments({ imageId, onShow }: Props) {
  const version = useReturnedVersion(imageId);
  return version && <ReviewersComments version={version} onShow={onShow} />;
}
