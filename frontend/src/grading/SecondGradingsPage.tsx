import { Link } from "react-router";
import { api, type Schema } from "../api/client";
import { ImageLink } from "../images/ImageLink";
import { useKindNouns, useProject } from "../api/context";
import { Badge, Loaded } from "../ui/feedback";
import { fixed } from "../ui/format";
import { Empty, Page } from "../ui/layout";
import { Pager, usePage } from "../ui/Pager";

export function SecondGradingsPage() {
  const gradings = api.useQuery("get", "/api/projects/{project_id}/second-gradings", {
    params: { path: { project_id: useProject().id }, query: { page: usePage() } },
  });
  return (
    <Page
      title="Second gradings"
      about="Images that two people graded. Until you settle one, the first grading counts."
    >
      <Loaded query={gradings}>
        {(page) =>
          page.count === 0 ? (
            <Empty title="No image has been graded twice">
              Choose a share for blind second grading in the <Link to="../settings">settings</Link>,
              or assign some graded <Link to="../images?status=checked">images</Link> by hand.
            </Empty>
          ) : (
            <div className="card stack">
              <table className="image-table">
                <thead>
                  <tr>
                    <th>Image</th>
                    <th>First grader</th>
                    <th>Second grader</th>
                    <th className="number">F1 (Dice)</th>
                    <th className="number">Disagreements</th>
                    <td />
                  </tr>
                </thead>
                <tbody>
                  {page.results.map((grading) => (
                    <Grading key={grading.image_id} grading={grading} />
                  ))}
                </tbody>
              </table>
              <Pager of={page} />
            </div>
          )
        }
      </Loaded>
    </Page>
  );
}

function Grading({ grading }: { grading: Schema<"SecondGrading"> }) {
  const nouns = useKindNouns();
  return (
    <tr>
      <td>
        <ImageLink id={grading.image_id} name={grading.name} />
      </td>
      <td>{grading.first_graders.join(", ") || "imported"}</td>
      <td>{grading.second_graders.join(", ")}</td>
      <td className="number">
        {Object.entries(grading.dice).map(([kind, dice]) => (
          <div key={kind}>
            <span className="muted">{nouns[kind]}</span> {fixed(dice, 3)}
          </div>
        ))}
        {Object.keys(grading.dice).length === 0 && <span className="muted">nothing in common</span>}
      </td>
      <td className="number">{fixed(grading.disagreements)}</td>
      <td className="number">
        {grading.settled || grading.disagreements === 0 ? (
          <Badge tone="good">{grading.settled ? "Settled" : "They agree"}</Badge>
        ) : grading.returned ? (
          <Badge tone="warn">Returned to its grader</Badge>
        ) : (
          <Link className="button" to={`../images/${grading.image_id}/settle`}>
            Settle
          </Link>
        )}
      </td>
    </tr>
  );
}
