import { useMemo, useState } from "react";
import { api } from "../api/client";
import { AgreementCard } from "../grading/AgreementCard";
import { StartIteration } from "../iterations/StartIteration";
import { channelNames } from "../iterations/words";
import { isActive } from "../jobs/useJob";
import { useProject } from "../api/context";
import { Loaded } from "../ui/feedback";
import { Page } from "../ui/layout";
import { Corrections } from "./Corrections";
import { Headline } from "./Headline";
import { Labelling } from "./Labelling";
import { Guide, NextStep } from "./NextStep";
import { NoScores, Notices } from "./Notices";
import { GradingProgress } from "./Outlook";
import { Reflectivity } from "./Reflectivity";
import { ScoreChart } from "./ScoreChart";
import { ScoreTable } from "./ScoreTable";
import { binsOf, imageCount, scoresOf, type Dashboard } from "./figures";
import "./dashboard.css";

function isBusy(data: Dashboard | undefined): boolean {
  if (!data) return false;
  const updating = data.updating ? isActive(data.updating) : !data.up_to_date;
  return updating || data.busy;
}

export function DashboardPage() {
  const project = useProject();
  const query = api.useQuery(
    "get",
    "/api/projects/{project_id}/dashboard",
    { params: { path: { project_id: project.id } } },
    { refetchInterval: (query) => (isBusy(query.state.data) ? 2000 : 30_000) },
  );
  const [chosen, choose] = useState<string>();
  const { data } = query;
  const last = data?.iterations.at(-1);
  const channelSets = data?.in_use.map((one) => one.channel_set) ?? [];
  const channelSet = [chosen, last?.channel_set, ...channelSets].find(
    (one) => one && channelSets.includes(one),
  );

  const actions = data && imageCount(data.counts) > 0 && (
    <>
      {channelSets.length > 1 && (
        <select
          aria-label="Test images"
          value={channelSet}
          onChange={(event) => choose(event.target.value)}
        >
          {channelSets.map((one) => (
            <option key={one} value={one}>
              Test images: {channelNames(one)}
            </option>
          ))}
        </select>
      )}
      <StartIteration disabled={isActive(last?.job)} />
    </>
  );
  const about = project.simulated
    ? "Simulated data: no figure here comes from a real eye or a real grader."
    : [project.name, project.simulated_label].filter(Boolean).join(": ");
  return (
    <Page title="Dashboard" about={about} actions={actions}>
      <Loaded query={query}>
        {(data) =>
          imageCount(data.counts) ? (
            <Figures data={data} channelSet={channelSet ?? ""} />
          ) : (
            <Guide />
          )
        }
      </Loaded>
    </Page>
  );
}

function Figures({ data, channelSet }: { data: Dashboard; channelSet: string }) {
  const { scores: rows, models, iterations, in_use } = data;
  const scores = useMemo(
    () => scoresOf({ scores: rows, models, iterations, in_use }, channelSet),
    [rows, models, iterations, in_use, channelSet],
  );
  const kinds = useMemo(
    () =>
      [...new Set(scores.map((row) => row.kind))]
        .sort()
        .map((kind) => ({ kind, scores: scores.filter((row) => row.kind === kind) })),
    [scores],
  );
  return (
    <>
      <div className="dashboard-figures" inert={!data.up_to_date}>
        <Headline data={data} scores={scores} />
      </div>
      <GradingProgress progress={data.progress} />
      <NextStep data={data} />
      <Notices data={data} />
      <div className="stack dashboard-figures" inert={!data.up_to_date}>
        <div className="dashboard-charts">
          {kinds.map((one) => (
            <ScoreChart key={one.kind} {...one} />
          ))}
          {!scores.length && <NoScores data={data} />}
          <Corrections rounds={data.corrections} />
          {kinds
            .filter((one) => binsOf(one.scores).length > 1)
            .map((one) => (
              <ScoreChart key={one.kind} {...one} byEccentricity />
            ))}
          <Labelling counts={data.counts} />
          <Reflectivity rows={data.reflectivity} />
        </div>
        {scores.length > 0 && <ScoreTable scores={scores} />}
        <AgreementCard />
      </div>
    </>
  );
}
