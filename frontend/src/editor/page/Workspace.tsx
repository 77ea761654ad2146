import { type MouseEvent, useEffect, useEffectEvent, useRef, useState } from "react";
import { useNavigate } from "react-router";

import { type Schema, api, client } from "../../api/client";
import { useKinds, useProject } from "../../api/context";
import { SaveAdvice } from "../../draft/SaveBadge";
import type { DraftSession } from "../../draft/types";
import { SkipDialog } from "../../grading/SkipDialog";
import { useTitle } from "../../ui/layout";
import type { Stage } from "../../viewer/stage/stage";
import { useSignal } from "../../viewer/stage/useStage";
import type { Editor, PageRequest } from "../editor";
import { openEditor } from "../open";
import { closeOutline } from "../tools/regions";
import { DoubtCard } from "./DoubtCard";
import { ImageNotice } from "./ImageNotice";
import { KeyList } from "./KeyList";
import { Minimap } from "./Minimap";
import { OutlineCard } from "./OutlineCard";
import { SidePanel } from "./SidePanel";
import { StageNote } from "./StageNote";
import { ToolRail } from "./ToolRail";
import { TopBar } from "./TopBar";
import { UngradedKindDialog, ungradedKind } from "./UngradedKindDialog";
import { useSubmission } from "./useSubmission";

interface Props {
  image: Schema<"Image">;
  stage: Stage;
  session: DraftSession;
}

export function Workspace({ image, stage, session }: Props) {
  const projectId = useProject().id;
  const kinds = useKinds();
  const navigate = useNavigate();
  const host = useRef<HTMLDivElement>(null);
  const [editor, setEditor] = useState<Editor | null>(null);
  const [dialog, setDialog] = useState<"keys" | "skip" | "kind" | null>(null);
  useSignal(stage.changed);
  useTitle(image.name);

  const { data: versions = [] } = api.useQuery(
    "get",
    "/api/projects/{project_id}/images/{image_id}/versions",
    { params: { path: { project_id: projectId, image_id: image.id } } },
    // What was fetched before a blind grading began must not show in it either.
    session.blind ? { enabled: false, select: () => [] } : {},
  );
  const submission = useSubmission(image, session, editor);
  const request = useEffectEvent((what: PageRequest) => {
    if (what === "history") void navigate("history");
    else if (what !== "submit") setDialog(what);
    else if (!editor || !submission.isReady) return;
    else if (editor.corners.length > 1) {
      const outlines = editor.draft.outlines.size;
      closeOutline(editor);
      if (editor.draft.outlines.size === outlines) return;
      editor.say("Not submitted yet: your outline was still open. Check it, then submit.");
    } else if (ungradedKind(editor)) setDialog("kind");
    else submission.submit();
  });

  useEffect(() => {
    const opened = openEditor(stage, session.draft, kinds, {
      isWindow: image.is_window,
      request: (what) => request(what),
      async doubts() {
        await session.flush();
        const { data, response } = await client.GET(
          "/api/projects/{project_id}/images/{image_id}/doubts",
          {
            params: { path: { project_id: projectId, image_id: image.id } },
          },
        );
        return {
          places: data ?? [],
          errorsElsewhere: Number(response.headers.get("Errors-Elsewhere")),
        };
      },
    });
    setEditor(opened.editor);
    return opened.close;
  }, [stage, session, kinds, projectId, image.id, image.is_window]);

  useEffect(() => {
    if (!editor || !host.current) return;
    editor.stage.mount(host.current);
    host.current.focus();
  }, [editor]);

  /** After the mouse has worked a control, Enter, Space and the arrows belong to the image again. */
  function returnKeys({ target, detail }: MouseEvent) {
    const control = target instanceof Element && target.closest("button, input:not([type=number])");
    if (detail > 0 && control && !control.closest("dialog")) host.current?.focus();
  }

  if (!editor) return null;
  const closeDialog = () => setDialog(null);
  return (
    <div className="editor dark" onClick={returnKeys}>
      <TopBar editor={editor} image={image} session={session} submission={submission} />
      <main className="editor-body">
        <ToolRail editor={editor} />
        <div className="editor-view">
          <div
            ref={host}
            className="stage-host"
            role="application"
            aria-label="The image and its marks. Press ? for the keys."
            tabIndex={0}
          />
          <DoubtCard editor={editor} />
          <OutlineCard editor={editor} />
          <Minimap editor={editor} />
          <div className="editor-notices">
            <SaveAdvice session={session} />
            {!submission.isPending && (
              <ImageNotice session={session} versions={versions} onNext={submission.leave} />
            )}
            <StageNote editor={editor} problem={submission.problem} />
          </div>
        </div>
        <SidePanel editor={editor} image={image} session={session} versions={versions} />
      </main>
      {dialog === "keys" && <KeyList onClose={closeDialog} />}
      {dialog === "skip" && (
        <SkipDialog imageId={image.id} onClose={closeDialog} onSkipped={submission.leave} />
      )}
      {dialog === "kind" && (
        <UngradedKindDialog
          editor={editor}
          onClose={closeDialog}
          onAnswered={() => {
            closeDialog();
            submission.submit();
          }}
        />
      )}
    </div>
  );
}
