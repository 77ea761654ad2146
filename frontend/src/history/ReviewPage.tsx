import { useState } from "react";
import { Link } from "react-router";

import { api } from "../api/client";
import { useProject } from "../api/context";
import { Loaded } from "../ui/feedback";
import { counted } from "../ui/format";
import { Empty, Page } from "../ui/layout";
import { Reviewing } from "./Reviewing";
import { UndoApproval } from "./UndoApproval";
import type { Version } from "./versions";

export function ReviewPage() {
  const project = useProject();
  const queue = api.useQuery("get", "/api/projects/{project_id}/review", {
    params: { path: { project_id: project.id } },
  });
  const count = queue.data?.count;
  const [chosenId, choose] = useState(0);
  const [approved, setApproved] = useState<Version | null>(null);
  const undo = approved && (
    <>
      <span role="status" className="name">
        {approved.image_name} was approved.
      </span>
      <UndoApproval
        key={approved.id}
        version={approved}
        onUndone={() => {
          choose(approved.id);
          setApproved(null);
        }}
      >
        Undo
      </UndoApproval>
    </>
  );
  return (
    <Page
      title="Review"
      about={count ? counted(count, "image waits", "images wait") : undefined}
      actions={undo}
    >
      <Loaded query={queue}>
        {({ oldest }) => {
          if (oldest.length) {
            return (
              <Waiting
                versions={oldest}
                chosenId={chosenId}
                onChoose={choose}
                onApproved={setApproved}
              />
            );
          }
          return project.review_required ? (
            <Empty title="Nothing waits for review">
              Images come here as graders submit them. To give the graders more, assign some from
              the <Link to="../images">image list</Link>.
            </Empty>
          ) : (
            <Empty title="Review is off in this project">
              What a grader submits counts at once. To approve each image first, switch review on in
              the <Link to="../settings">settings</Link>.
            </Empty>
          );
        }}
      </Loaded>
    </Page>
  );
}

interface WaitingProps {
  versions: Version[];
  chosenId: number;
  onChoose: (id: number) => void;
  onApproved: (version: Version) => void;
}

function Waiting({ versions, chosenId, onChoose, onApproved }: WaitingProps) {
  // Once the chosen one has been decided and has left the list, the next takes its place.
  const version = versions.find(({ id }) => id >= chosenId) ?? versions[0];
  return (
    <Reviewing key={version.id} version={version} onApproved={onApproved}>
      <select
        aria-label="Image to review"
        value={version.id}
        onChange={(event) => onChoose(Number(event.target.value))}
      >
        {versions.map(({ id, image_name }) => (
          <option key={id} value={id}>
            {image_name}
          </option>
        ))}
      </select>
    </Reviewing>
  );
}
