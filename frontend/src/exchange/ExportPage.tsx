import { useState } from "react";
import { Link } from "react-router";
import { api, type Schema } from "../api/client";
import { useProject } from "../api/context";
import { Loaded, Problem } from "../ui/feedback";
import { counted, fixed } from "../ui/format";
import { Field } from "../ui/forms";
import { Card, Empty, Page } from "../ui/layout";
import "./exchange.css";
import { ExportList } from "./ExportList";
import { STATUSES, type ExportChoices } from "./exportWords";
import { Select } from "./inputs";

export function ExportPage() {
  const params = { path: { project_id: useProject().id } };
  const scope = api.useQuery("get", "/api/projects/{project_id}/exports/scope", { params });
  return (
    <Page title="Export" about="Images with their checked points, as one zip.">
      <Loaded query={scope}>
        {(loaded) =>
          loaded.images ? (
            <>
              <ExportList formats={loaded.formats} />
              <ExportForm scope={loaded} />
            </>
          ) : (
            <Empty
              title="Nothing to export yet"
              actions={
                <Link className="button primary" to="../import">
                  Import images
                </Link>
              }
            >
              Import images and have them graded. Then take the dataset away from here, in the
              format of the tool that you need it for.
            </Empty>
          )
        }
      </Loaded>
    </Page>
  );
}

function ExportForm({ scope }: { scope: Schema<"ExportScope"> }) {
  const params = { path: { project_id: useProject().id } };
  const start = api.useMutation("post", "/api/projects/{project_id}/exports");
  const [choices, setChoices] = useState<ExportChoices>({
    format: "coneloop",
    subjects: [],
    split: "",
    statuses: [],
    iteration: null,
    replace_codes: false,
    proposals: false,
  });
  const change = (changes: Partial<ExportChoices>) => setChoices({ ...choices, ...changes });
  const toggle = (code: string, on: boolean) =>
    change({
      subjects: scope.subjects.filter((each) =>
        each === code ? on : choices.subjects.includes(each),
      ),
    });
  const moments = scope.iterations.map(
    (n) => [`iteration ${n}`, `Iteration ${n}: what it used`] as const,
  );

  return (
    <Card
      title="New export"
      about={`The project has ${counted(scope.images, "image")}, ${fixed(scope.checked_images)} with checked points.`}
    >
      <form
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          start.mutate({ params, body: choices }, { onSuccess: () => scrollTo(0, 0) });
        }}
      >
        <fieldset className="exchange-formats">
          <legend>Format</legend>
          {scope.formats.map(({ name: format, title, about }) => (
            <label key={format}>
              <input
                type="radio"
                name="format"
                checked={choices.format === format}
                onChange={() => change({ format })}
              />
              <span>
                <strong>{title}</strong>
                <small className="muted">{about}</small>
              </span>
            </label>
          ))}
        </fieldset>
        <div className="exchange-choices">
          <Field label="As of">
            <Select
              options={{ "": "Now", ...Object.fromEntries(moments) }}
              value={choices.iteration === null ? "" : `iteration ${choices.iteration}`}
              onChange={(to: string) => change({ iteration: to ? Number(to.split(" ")[1]) : null })}
            />
          </Field>
          <Field label="Split">
            <Select
              options={{ "": "Both", train: "Training", test: "Test" }}
              value={choices.split}
              onChange={(split) => change({ split })}
            />
          </Field>
          <Field label="Status">
            <Select
              options={{ "": "Any", ...STATUSES }}
              value={choices.statuses[0] ?? ""}
              onChange={(status) => change({ statuses: status ? [status] : [] })}
            />
          </Field>
        </div>
        <details>
          <summary>Subjects: {choices.subjects.join(", ") || "all"}</summary>
          <div className="row exchange-subjects">
            {scope.subjects.map((code) => (
              <label key={code}>
                <input
                  type="checkbox"
                  checked={choices.subjects.includes(code)}
                  onChange={(event) => toggle(code, event.target.checked)}
                />{" "}
                {code}
              </label>
            ))}
          </div>
        </details>
        <label>
          <input
            type="checkbox"
            checked={choices.replace_codes}
            onChange={(event) => change({ replace_codes: event.target.checked })}
          />{" "}
          Replace subject codes, for sharing{" "}
          <span className="muted">
            (files get new names; dates, graders’ names and image metadata are removed)
          </span>
        </label>
        <label>
          <input
            type="checkbox"
            checked={choices.proposals}
            onChange={(event) => change({ proposals: event.target.checked })}
          />{" "}
          Add unchecked proposals{" "}
          <span className="muted">
            (a detector’s points for images that nobody has checked, in files named _unchecked)
          </span>
        </label>
        <Problem error={start.error} />
        <div>
          <button className="primary" disabled={start.isPending}>
            Export
          </button>
        </div>
      </form>
    </Card>
  );
}
