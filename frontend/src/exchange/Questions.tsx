import type { Schema } from "../api/client";
import { Notice } from "../ui/feedback";
import { fixed } from "../ui/format";
import type { ChoosingProps } from "./ChoicesForm";
import { Select } from "./inputs";

/** What the files leave open. One that has no answer holds up the import. */
export function Questions(props: ChoosingProps & { questions: Schema<"ImportQuestion">[] }) {
  const { questions, choices, onChange } = props;
  return questions.map(({ key, text, others, options, answer }) => {
    const words = Object.fromEntries(options.map(({ value, label }) => [value, label]));
    const said = choices.answers[key];
    const value = said !== undefined && said in words ? said : (answer ?? "");
    return (
      <Notice key={key} tone={answer === null ? "warn" : undefined}>
        <label className="exchange-question">
          <span>
            {text} {others > 0 && `The answer holds for ${fixed(others)} more.`}
          </span>
          <Select
            options={value ? words : { "": "Choose…", ...words }}
            value={value}
            onChange={(to) => onChange({ answers: { ...choices.answers, [key]: to } })}
          />
        </label>
      </Notice>
    );
  });
}
