import { keepPreviousData } from "@tanstack/react-query";
import { Link } from "react-router";
import { api } from "../api/client";
import { useProject } from "../api/context";
import { Loaded, Problem } from "../ui/feedback";
import { counted } from "../ui/format";
import { Empty, Page } from "../ui/layout";
import { usePage } from "../ui/Pager";
import { ImageFilters, useFilters } from "./ImageFilters";
import { ImageResults } from "./ImageResults";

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
            {(page) => <ImageResults key={JSON.stringify(filters)} page={page} filters={filters} />}
          </Loaded>
        </>
      )}
    </Page>
  );
}
