import { useQuery } from "@tanstack/react-query";
import { useSyncExternalStore } from "react";
import { request } from "../api/client";
import type { Stage } from "../viewer/stage/stage";
import { type Montage, useAddressOf } from "./montage";

/** One piece or one tile alone, in the channel that the stage shows. Undefined until it is here. */
export function useCutOut(
  montage: Montage,
  stage: Stage,
  of: { piece: number } | { image_id: number } | undefined,
): ImageBitmap | undefined {
  const modality = useSyncExternalStore(
    stage.changed.subscribe,
    () => stage.picture.tiles.channel.modality,
  );
  const asked = Object.entries({ ...of, modality }).map(([name, value]) => `${name}=${value}`);
  const address = `${useAddressOf(montage)}/cut-out?${asked.join("&")}`;
  return useQuery({
    queryKey: [address, montage.picture_key],
    queryFn: async () => createImageBitmap(await (await request(address)).blob()),
    enabled: of !== undefined,
    staleTime: "static",
    gcTime: 10_000,
  }).data;
}
