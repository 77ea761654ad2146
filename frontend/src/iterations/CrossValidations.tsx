import { Download } from "lucide-react";
import { Fragment } from "react";
import { api, type Schema } from "../api/client";
import { download, toCsv } from "../charts/download";
import { JobProgress } from "../jobs/JobProgress";
import { isActive } from "../jobs/useJob";
import { useKindNouns, useProject } from "../api/context";
import { Loaded, SimulatedBadge } from "../ui/feedback";
import { capitalised, counted, fixed, moment } from "../ui/format";
import { FormModal } from "../ui/forms";
import { Card } from "../ui/layout";
import { RecipeFields, recipeIn, type Choices } from "./RecipeFields";
import { TrainingButton } from "./TrainingButton";
import { recipeOf } from "./words";

type Validation = Schema<"CrossValidation">;

const PATH = "/api/projects/{project_id}/cross-validations";
const RATES = [
  ["true_positive_rate", "True positive rate"],
  ["false_discovery_rate", "False discovery rate"],
  ["dice", "Dice"],
] as const;

export function CrossValidations() {
  const query = api.useQuery("get", PATH, { params: { path: { project_id: useProject().id } } });
  const start = (
    <TrainingButton
      title="Cross-validate"
      disabled={query.data?.some((run) => isActive(run.job))}
      dialog={(choices, close) => <StartDialog choices={choices} close={close} />}
    />
  );
  return (
    <Card
      title="Cross-validation"
      about="For a paper: each training subject is scored by a model that was trained on the others."
      actions={start}
    >
      <Loaded query={query}>
        {(runs) =>
          runs
            .filter((run, index) => run.finished_at || index === 0 || isActive(run.job))
            .map((run) => <Result key={run.id} run={run} />)
        }
      </Loaded>
    </Card>
  );
}

function StartDialog({ choices, close }: { choices: Choices; close: () => void }) {
  const params = { path: { project_id: useProject().id } };
  const start = api.useMutation("post", PATH, { onSuccess: close });
  return (
    <FormModal
      title="Cross-validate"
      action="Start"
      mutation={start}
      onSubmit={(form) => start.mutate({ params, body: recipeIn(form) })}
      onClose={close}
    >
      <p className="muted">
        This trains a model from scratch for each training subject, so it takes much longer than an
        iteration. It changes no model and no queue.
      </p>
      <RecipeFields choices={choices} />
    </FormModal>
  );
}

function Result({ run }: { run: Validation }) {
  const { simulated_label: simulated } = useProject();
  const rows = run.table.map(({ method, kind, images, ...rates }) => ({
    method,
    kind,
    images,
    ...Object.fromEntries(
      RATES.flatMap(([rate]) =>
        Object.entries(rates[rate] ?? {}).map(
          ([name, value]) => [`${rate}_${name}`, value] as const,
        ),
      ),
    ),
    ...(simulated && { data: simulated }),
  }));
  return (
    <div className="stack loop-result">
      <div className="row spread">
        <h3>
          {recipeOf(run)}, {counted(run.subjects, "subject")} <SimulatedBadge label={simulated} />
        </h3>
        <span className="row muted">
          {moment(run.created_at)}
          {run.finished_at && (
            <button
              className="quiet small"
              onClick={() => download("Cross-validation.csv", "text/csv", toCsv(rows))}
            >
              <Download /> CSV
            </button>
          )}
        </span>
      </div>
      {run.finished_at ? <Table rows={run.table} /> : <JobProgress job={run.job} />}
    </div>
  );
}

function Table({ rows }: { rows: Validation["table"] }) {
  const nouns = useKindNouns();
  return (
    <table className="loop-grouped">
      <thead>
        <tr>
          <th rowSpan={2}>Kind</th>
          <th rowSpan={2}>Method</th>
          <th rowSpan={2} className="number">
            Images
          </th>
          {RATES.map(([rate, title]) => (
            <th key={rate} colSpan={2} scope="colgroup">
              {title}
            </th>
          ))}
        </tr>
        <tr>
          {RATES.map(([rate]) => (
            <Fragment key={rate}>
              <th className="number">Mean (SD)</th>
              <th className="number">Median</th>
            </Fragment>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row) => (
          <tr key={`${row.kind} ${row.method}`}>
            <td>{capitalised(nouns[row.kind])}</td>
            <td>{row.method}</td>
            <td className="number">{fixed(row.images)}</td>
            {RATES.map(([rate]) => (
              <Fragment key={rate}>
                <td className="number">
                  {fixed(row[rate]?.mean, 3)} ({fixed(row[rate]?.sd, 3)})
                </td>
                <td className="number">{fixed(row[rate]?.median, 3)}</td>
              </Fragment>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
