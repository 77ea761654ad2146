import type { Schema } from "../api/client";
import { fixed } from "../ui/format";
import { Card } from "../ui/layout";
import type { ChoosingProps } from "./ChoicesForm";
import { Select } from "./inputs";

const SPLITS = { train: "Training", test: "Test" };

export function SubjectSplits(props: ChoosingProps & { subjects: Schema<"ImportSubject">[] }) {
  const { subjects, choices, onChange } = props;
  if (!subjects.length) return null;
  // Moving one subject must not make the others swap places to restore 70:30.
  const shown = Object.fromEntries(subjects.map(({ code, split }) => [code, split]));
  const splits = { ...shown, ...choices.split_of };
  return (
    <Card
      title="Subjects"
      about="Models learn from training subjects, and are scored on test subjects."
    >
      <table>
        <thead>
          <tr>
            <th>Subject</th>
            <th className="number">Images</th>
            <th className="number">With new points</th>
            <th>Split</th>
          </tr>
        </thead>
        <tbody>
          {subjects.map((subject) => (
            <tr key={subject.code}>
              <td className="name">{subject.code}</td>
              <td className="number">{fixed(subject.images)}</td>
              <td className="number">{fixed(subject.images_with_points)}</td>
              <td>
                {subject.is_new ? (
                  <Select
                    aria-label={`Split of ${subject.code}`}
                    options={SPLITS}
                    value={splits[subject.code] ?? subject.split}
                    onChange={(to) => onChange({ split_of: { ...splits, [subject.code]: to } })}
                  />
                ) : (
                  `${SPLITS[subject.split]} (already in the project)`
                )}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </Card>
  );
}
