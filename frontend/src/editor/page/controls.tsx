/** The parts that the side panel is made of. */
import { type ReactNode, useId } from "react";

import { Swatch } from "../../viewer/Swatch";
import type { Command } from "../../viewer/stage/keys";
import type { Shade } from "../colourings";
import type { Editor } from "../editor";
import { KeyHint } from "./KeyButton";

interface SectionProps {
  title: string;
  /** The command whose key goes through the section's choices. */
  command?: Command<Editor>;
  children: ReactNode;
}

export function Section({ title, command, children }: SectionProps) {
  return (
    <section className="editor-section" aria-label={title}>
      <h2>
        {title} {command && <KeyHint command={command} />}
      </h2>
      {children}
    </section>
  );
}

interface ChoicesProps<Choice> {
  label: string;
  choices: readonly Choice[];
  chosen: Choice;
  onChoose: (choice: Choice) => void;
}

export function Choices<Choice extends string>(props: ChoicesProps<Choice>) {
  const name = useId();
  return (
    <div className="editor-choices" role="radiogroup" aria-label={props.label}>
      {props.choices.map((choice) => (
        <label key={choice}>
          <input
            type="radio"
            name={name}
            checked={choice === props.chosen}
            onChange={() => props.onChoose(choice)}
          />
          {choice[0].toUpperCase() + choice.slice(1)}
        </label>
      ))}
    </div>
  );
}

export function Legend({ shades }: { shades: readonly Shade[] }) {
  return (
    <ul className="editor-legend">
      {shades.map(({ label, colour }) => (
        <li key={label}>
          <Swatch colour={colour} /> {label}
        </li>
      ))}
    </ul>
  );
}

interface SliderProps {
  label: string;
  range: readonly [low: number, high: number];
  value: number;
  shown: string;
  step: number;
  onChange: (value: number) => void;
}

export function Slider({ label, range: [min, max], shown, onChange, ...input }: SliderProps) {
  return (
    <label className="editor-slider">
      <span>{label}</span>
      <input
        type="range"
        aria-label={label}
        {...{ min, max, ...input }}
        onChange={(event) => onChange(event.target.valueAsNumber)}
      />
      <span aria-hidden>{shown}</span>
    </label>
  );
}
