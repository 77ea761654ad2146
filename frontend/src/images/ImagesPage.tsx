import { keepPreviousData } from "@tanstack/react-query";
import { useState } from "react";
import { Link } from "react-router";
import { api, type Schema } from "../api/client";
import { useProject } from "../api/context";
import { Loaded, Problem } from "../ui/feedback";
import { counted } from "../ui/format";
import { Empty, Page } from "../ui/layout";
import { Pager, usePage } from "../ui/Pager";
import { ImageFilters, useFilters, type Filters } from "./ImageFilters";
import { ImageTable, type Ticked } from "./ImageTable";
import { SelectionBar } from "./SelectionBar";

export function ImagesPage() {
  const project = useProject();
  const filters = useFilters();
  const images = api.useQuery(
    "get",
    "/api/projects/{project_id}/images",
    { params: { path: { project_id: project.id }, query: { ...filters, page: usePage() } } },
    { placeholderData: keepPreviousData },
  );
  const isFiltered = Object.keys(filters).length > 0;
  const isLead = project.role === "lead";
  const isBare = images.data?.count === 0 && !isFiltered && !images.isPlaceholderData;
  return (
    <Page
      title="Images"
      about={images.data && counted(images.data.count, isFiltered ? "matching image" : "image")}
      actions={
        isLead && (
          <Link className="button quiet" to="../deleted-images">
            Deleted images
          </Link>
        )
      }
    >
      {isBare ? (
        <Empty
          title="No images yet"
          actions={
            isLead && (
              <Link className="button primary" to="../import">
                Import images
              </Link>
            )
          }
        >
          {isLead
            ? "Drop in a folder of images, with or without points."
            : "Ask a lead to import some."}
        </Empty>
      ) : (
        <>
          <ImageFilters />
          {images.data && <Problem error={images.error} />}
          <Loaded query={images}>
            {(page) => <Results key={JSON.stringify(filters)} page={page} filters={filters} />}
          </Loaded>
        </>
      )}
    </Page>
  );
}

function Results({ page, filters }: { page: Schema<"ImagePage">; filters: Filters }) {
  const isLead = useProject().role === "lead";
  const [ticked, setTicked] = useState<Ticked>([]);
  return (
    <div className="card stack">
      {isLead && (
        <SelectionBar filters={filters} matching={page.count} ticked={ticked} onTick={setTicked} />
      )}
      {page.count === 0 ? (
        <Empty title="No image matches">
          Loosen a filter, or <Link to=".">show all images</Link>.
        </Empty>
      ) : (
        <ImageTable images={page.results} ticked={ticked} onTick={isLead ? setTicked : undefined} />
      )}
      <Pager of={page} />
    </div>
  );
}
