import { keepPreviousData } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { api } from "../api/client";
import { useProject } from "../api/context";
import { Badge, Problem } from "../ui/feedback";
import { Card } from "../ui/layout";
import type { ChoosingProps } from "./ChoicesForm";
import { Pager } from "./Pager";
import type { Import } from "./useUpload";

/** Every file of the import, those in zips too. Any can be removed, and put back. */
export function PreviewFiles({
  transfer,
  choices,
  onChange,
}: ChoosingProps & { transfer: Import }) {
  const path = { project_id: useProject().id, import_id: transfer.id };
  const [query, setQuery] = useState({ search: "", page: 1 });
  const { data, error, refetch } = api.useQuery(
    "get",
    "/api/projects/{project_id}/imports/{import_id}/files",
    { params: { path, query } },
    { placeholderData: keepPreviousData },
  );
  const finished = transfer.job?.finished_at;
  useEffect(() => void refetch(), [finished, refetch]);

  if (!data) return <Problem error={error} />;
  const removed = new Set(choices.removed);
  function toggle(key: string) {
    if (!removed.delete(key)) removed.add(key);
    onChange({ removed: [...removed] });
  }
  return (
    <Card
      title="Files"
      about="Drop a mended file again to replace it."
      actions={
        <>
          <input
            type="search"
            aria-label="Find a file"
            placeholder="Find a file"
            value={query.search}
            onChange={(event) => setQuery({ search: event.target.value, page: 1 })}
          />
          <Pager
            page={data}
            offset={(query.page - 1) * data.page_size}
            onChange={(offset) => setQuery({ ...query, page: offset / data.page_size + 1 })}
          />
        </>
      }
    >
      <div className="scrolls exchange-files">
        <table aria-label="Files">
          <tbody>
            {data.results.map(({ key, name }) => {
              const action = removed.has(key) ? "Put back" : "Remove";
              return (
                <tr key={key}>
                  <td>
                    {name} {removed.has(key) && <Badge>Removed</Badge>}
                  </td>
                  <td className="number">
                    <button aria-label={`${action} ${name}`} onClick={() => toggle(key)}>
                      {action}
                    </button>
                  </td>
                </tr>
              );
            })}
          </tbody>
        </table>
        {!data.count && <p className="muted">No file has that in its name.</p>}
      </div>
    </Card>
  );
}
