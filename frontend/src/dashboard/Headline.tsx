import { Link } from "react-router";
import { useKindTitles } from "../api/context";
import { counted, fixed } from "../ui/format";
import { Stat } from "../ui/layout";
import { FigureLink } from "./FigureLink";
import { imageCount, imagesLink, scoreLink, type Dashboard, type Scored } from "./figures";
import { Forecast } from "./Outlook";

export function Headline({ data, scores }: { data: Dashboard; scores: Scored[] }) {
  const titles = useKindTitles();
  const current = scores.filter((row) => row.current && row.eccentricity === "all");
  const [first, latest] = [data.corrections.at(0), data.corrections.at(-1)];
  const light = data.reflectivity.find((row) => row.eccentricity === "all");
  const dim = light?.groups[0].share_percent ?? 0;
  const waiting = imageCount(data.counts, undefined, "queued", "returned");
  return (
    <div className="stats dashboard-headline">
      {current.map((row) => (
        <Stat
          key={row.kind}
          label={`${titles[row.kind]} F1, ${row.name}`}
          value={<FigureLink to={scoreLink(row)}>{fixed(row.f1, 4)}</FigureLink>}
          note={
            row.f1_low == null
              ? `${counted(row.images, "test image")} of one subject`
              : `95% interval ${fixed(row.f1_low, 3)} to ${fixed(row.f1_high, 3)}, ${row.subjects} subjects`
          }
        />
      ))}
      {!current.length && <Stat label="F1" value="–" note="not measured yet" />}
      <Stat
        label="Corrections per image"
        value={
          latest ? (
            <FigureLink to={imagesLink({ figure: "corrections", round: latest.round })}>
              {fixed(latest.per_image, 1)}
            </FigureLink>
          ) : (
            "–"
          )
        }
        note={
          first === latest
            ? latest
              ? `over ${counted(latest.images, "training image")}`
              : "none submitted yet"
            : `lately; ${fixed(first?.per_image, 1)} at first`
        }
      />
      <Forecast forecast={data.forecast} />
      <Stat
        label="Images checked"
        value={
          <Link to="../images?status=checked">
            {fixed(imageCount(data.counts, undefined, "checked"))}{" "}
            <small>of {fixed(imageCount(data.counts))}</small>
          </Link>
        }
        note={`${fixed(waiting)} in the queues`}
      />
      {light && (
        <Stat
          label="Reflecting cones"
          value={
            <FigureLink to={imagesLink({ figure: "reflectivity" })}>
              {fixed(100 - dim, 1)}%
            </FigureLink>
          }
          note={`${fixed(dim, 1)}% non-reflecting`}
        />
      )}
    </div>
  );
}
