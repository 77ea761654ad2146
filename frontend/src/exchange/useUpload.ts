import { useMutation } from "@tanstack/react-query";
import { useRef, useState } from "react";
import { client, queryClient, type Schema } from "../api/client";
import { useProject } from "../api/context";
import { batches, send, sorted, type Dropped } from "./dropped";

export type Import = Schema<"Import">;
export type Choices = Schema<"ImportChoices">;

/** Sends files into the open import, or a new one, and then asks for its preview. */
export function useUpload(open: Import | undefined) {
  const project_id = useProject().id;
  const [count, setCount] = useState({ sent: 0, total: 0 });
  const [refusals, setRefusals] = useState<string[]>([]);
  // After a failure, trying again goes on from the batch that failed.
  const unsent = useRef<Dropped[][]>([]);
  const begun = useRef<Import | undefined>(undefined);

  const mutation = useMutation({
    mutationFn: async () => {
      const imports = "/api/projects/{project_id}/imports";
      begun.current ??= (await client.POST(imports, { params: { path: { project_id } } })).data;
      if (!begun.current) return;
      const { id, choices } = begun.current;
      for (let batch = unsent.current[0]; batch; batch = unsent.current[0]) {
        const { length } = batch;
        await send(`/api/projects/${project_id}/imports/${id}/files`, batch);
        unsent.current.shift();
        setCount(({ sent, total }) => ({ sent: sent + length, total }));
      }
      await client.POST(`${imports}/{import_id}/preview`, {
        params: { path: { project_id, import_id: id } },
        body: choices,
      });
      await queryClient.invalidateQueries();
    },
  });

  function start(files: Dropped[]) {
    const { wanted, refusals } = sorted(files);
    setRefusals(wanted.length || refusals.length ? refusals : ["There are no files in that."]);
    if (!wanted.length) return;
    unsent.current = batches(wanted);
    begun.current = open;
    setCount({ sent: 0, total: wanted.length });
    mutation.mutate();
  }

  const { isPending, error } = mutation;
  return { start, resume: () => mutation.mutate(), isPending, error, refusals, ...count };
}
