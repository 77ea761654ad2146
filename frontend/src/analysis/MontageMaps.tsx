import { useState } from "react";
import { Link } from "react-router";
import { type Schema, api } from "../api/client";
import { useProject } from "../api/context";
import { MapNotes, useDensityMap } from "../montage/density/DensityMap";
import { Card } from "../ui/layout";
import { Choice } from "./Choice";

type Montage = Schema<"MontageSummary">;

const nameOf = ({ subject, eye, visit }: Montage) =>
  [subject, eye, visit].filter(Boolean).join(" ");

/** The density map of one of a subject's montages, or of anybody's. */
export function MontageMaps({ subject }: { subject: number | undefined }) {
  const [chosen, setChosen] = useState("");
  const { data = [] } = api.useQuery("get", "/api/projects/{project_id}/montages", {
    params: { path: { project_id: useProject().id }, query: { subject } },
  });
  const montages = data.filter((one) => one.placed_tiles > 0);
  const montage = montages.find(({ id }) => String(id) === chosen) ?? montages.at(0);
  if (!montage) return null;
  return (
    <Card
      title="Density map of a montage"
      about={nameOf(montage)}
      actions={
        <Link className="button small" to={`../montages/${montage.id}`}>
          Open the montage
        </Link>
      }
    >
      {montages.length > 1 && (
        <Choice
          label="Montage"
          options={montages.map((one) => [String(one.id), nameOf(one)] as const)}
          value={String(montage.id)}
          onChange={setChosen}
        />
      )}
      <MapOf montage={montage} />
    </Card>
  );
}

function MapOf({ montage }: { montage: Montage }) {
  const density = useDensityMap(montage.id);
  const picture = density.data?.map?.picture;
  return (
    <>
      {picture && <img className="analysis-map" src={picture} alt="The density map" />}
      <MapNotes query={density} />
    </>
  );
}
