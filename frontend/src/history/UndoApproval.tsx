import type { ReactNode } from "react";

import { api } from "../api/client";
import { Problem } from "../ui/feedback";
import { VERSION, type Version, useVersionPath } from "./versions";

interface Props {
  version: Version;
  onUndone?: () => void;
  children: ReactNode;
}

/** A button that has an approved version wait for review again. */
export function UndoApproval({ version, onUndone, children }: Props) {
  const params = { path: useVersionPath(version) };
  const undo = api.useMutation("post", `${VERSION}/unapprove`, { onSuccess: () => onUndone?.() });
  return (
    <>
      <Problem error={undo.error} />
      <button type="button" disabled={undo.isPending} onClick={() => undo.mutate({ params })}>
        {children}
      </button>
    </>
  );
}
