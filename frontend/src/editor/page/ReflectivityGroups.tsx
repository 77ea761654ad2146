import { useEffect } from "react";

import { api } from "../../api/client";
import { useProject } from "../../api/context";
import type { DraftSession } from "../../draft/types";
import { Loaded } from "../../ui/feedback";
import { counted, fixed } from "../../ui/format";
import { Swatch } from "../../viewer/Swatch";
import { DARK_CONE, MARK_COLOURINGS } from "../colourings";
import type { Editor } from "../editor";
import { pixelValue } from "./Readout";

/** The groups are measured again after a pause in editing: longer on a montage, where it costs more. */
const PAUSE_MS = 700;
const PAUSE_MS_PER_POINT = 0.1;

interface Props {
  editor: Editor;
  imageId: number;
  session: DraftSession;
}

export function ReflectivityGroups({ editor, imageId, session }: Props) {
  const { draft, stage } = editor;
  const query = api.useQuery(
    "get",
    "/api/projects/{project_id}/images/{image_id}/cone-groups",
    { params: { path: { project_id: useProject().id, image_id: imageId } } },
    { refetchOnWindowFocus: false, gcTime: 0 },
  );
  const { data: groups, refetch } = query;
  useEffect(() => {
    let timer: ReturnType<typeof setTimeout> | undefined;
    // While edits cannot be saved, the save status says so, and the groups stay as they were.
    const measure = () =>
      session.flush().then(
        () => refetch(),
        () => null,
      );
    const unsubscribe = draft.subscribe(() => {
      clearTimeout(timer);
      timer = setTimeout(measure, PAUSE_MS + PAUSE_MS_PER_POINT * draft.points.count);
    });
    return () => {
      unsubscribe();
      clearTimeout(timer);
    };
  }, [draft, session, refetch]);
  useEffect(() => {
    const pairs = groups?.flatMap(({ points }, group) => points.map((id) => [id, group] as const));
    const dark = groups?.flatMap(({ dark_points: ids }) => ids ?? []);
    editor.set({ reflectivity: new Map(pairs), darkCones: new Set(dark) });
  }, [editor, groups]);

  const confocal = stage.pictures.find(({ tiles }) => tiles.channel.modality === "confocal");
  if (!confocal) return <small className="muted">Reflectivity needs a confocal channel.</small>;
  const shades = MARK_COLOURINGS.reflectivity.shades(editor);
  return (
    <Loaded query={query}>
      {(rows) =>
        rows.length === 0 ? (
          <small className="muted">There are too few cones to group.</small>
        ) : (
          <>
            <table className="editor-groups" aria-label="Reflectivity groups">
              <tbody>
                {rows.map(({ name, share_percent: share, mean }, group) => (
                  <tr key={name}>
                    <th scope="row">
                      <Swatch colour={shades[group].colour} /> {shades[group].label}
                    </th>
                    <td>{fixed(share, 1)}%</td>
                    <td>mean {pixelValue(mean, confocal)}</td>
                  </tr>
                ))}
              </tbody>
            </table>
            <small className="muted">
              {fixed(100 - rows[0].share_percent, 1)}% reflecting, {fixed(rows[0].share_percent, 1)}
              % non-reflecting (the dark group, which every retina has).
            </small>
            {stage.pictures.some(({ tiles }) => tiles.channel.modality === "split") && (
              <DarkCones count={rows[0].dark_points && editor.darkCones.size} />
            )}
          </>
        )
      }
    </Loaded>
  );
}

function DarkCones({ count }: { count: number | null }) {
  if (count === null) {
    return (
      <small className="muted">
        Dark cones are not shown until a model or Analysis has been through the image, and never on
        a test image or in a blind grading.
      </small>
    );
  }
  return (
    <small>
      <Swatch {...DARK_CONE} /> {counted(count, "dark cone")}{" "}
      <span className="muted">that split detection shows, where both channels are gradable.</span>
    </small>
  );
}
