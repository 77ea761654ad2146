import { useState } from "react";
import { useSearchParams } from "react-router";
import { api, type Schema } from "../api/client";
import { useProject } from "../api/context";
import { Field } from "../ui/forms";
import { STATUSES } from "./statuses";

export type Filters = Schema<"ImageFilterRequest">;
type Choices = (readonly [value: string | number, label: string])[];

const NAMES = ["search", "subject", "batch", "split", "eccentricity", "status", "grader"] as const;
const LISTED_DEGREES = 30;
const ECCENTRICITIES: Choices = [
  ["unknown", "Unknown"],
  ...Array.from({ length: LISTED_DEGREES + 1 }, (_, degrees) => [degrees, `${degrees}°`] as const),
];

/** The filters are in the address, so that a filtered list can be linked to and returned to. */
export function useFilters(): Filters {
  const [search] = useSearchParams();
  const given = NAMES.map((name) => [name, search.get(name)?.trim()]);
  return Object.fromEntries(given.filter(([, value]) => value)) as Filters;
}

export function ImageFilters() {
  const project = useProject();
  const params = { path: { project_id: project.id } };
  const [search, setSearch] = useSearchParams();
  const members = api.useQuery("get", "/api/projects/{project_id}/members", { params });
  const subjects = api.useQuery(
    "get",
    "/api/projects/{project_id}/subjects",
    { params },
    { enabled: !project.is_masked },
  );
  // The address follows the keys a moment later, so it cannot hold what is being typed.
  const [typed, setTyped] = useState<string>();

  function set(name: keyof Filters, value: string) {
    const next = new URLSearchParams(search);
    for (const stale of [name, "page", name === "subject" ? "batch" : ""]) next.delete(stale);
    if (value) next.set(name, value);
    setSearch(next, { replace: true });
  }
  function choice(name: keyof Filters, label: string, choices: Choices = []) {
    const chosen = search.get(name) ?? "";
    const listed = !chosen || choices.some(([value]) => String(value) === chosen);
    return (
      <Field label={label}>
        <select
          value={chosen}
          disabled={listed && choices.length === 0}
          onChange={(event) => set(name, event.target.value)}
        >
          <option value="">Any</option>
          {!listed && <option>{chosen}</option>}
          {choices.map(([value, text]) => (
            <option key={value} value={value}>
              {text}
            </option>
          ))}
        </select>
      </Field>
    );
  }

  const subject = subjects.data?.find(({ id }) => String(id) === search.get("subject"));
  const visits = subject?.batches.map(({ id, label }) => [id, label || "Undated"] as const);
  const statuses = Object.entries(STATUSES).map(([value, { label }]) => [value, label] as const);
  const graders = members.data?.filter(({ role }) => role !== "viewer");
  return (
    <div className="row image-filters" role="search">
      <Field label="Search">
        <input
          type="search"
          placeholder="Part of a name"
          maxLength={255}
          value={typed ?? search.get("search") ?? ""}
          onBlur={() => setTyped(undefined)}
          onChange={(event) => {
            setTyped(event.target.value);
            set("search", event.target.value);
          }}
        />
      </Field>
      {!project.is_masked && (
        <>
          {choice(
            "subject",
            "Subject",
            subjects.data?.map(({ id, code }) => [id, code]),
          )}
          {choice("batch", "Visit", visits)}
          {choice("split", "Split", [
            ["train", "Training"],
            ["test", "Test"],
          ])}
        </>
      )}
      {choice("eccentricity", "Eccentricity", ECCENTRICITIES)}
      {choice("status", "Status", statuses)}
      {choice(
        "grader",
        "Grader",
        graders?.map(({ user_id, username }) => [user_id, username]),
      )}
    </div>
  );
}
