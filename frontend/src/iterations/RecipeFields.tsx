import { useState, type ReactNode } from "react";
import type { Schema } from "../api/client";
import { counted } from "../ui/format";
import { Field } from "../ui/forms";
import { channelNames } from "./words";

export type Choices = Schema<"TrainingChoices">;
type Recipe = Schema<"RecipeRequest">;

const OPTION = "option:";

export function options(choices: Schema<"NamedChoice">[]) {
  return choices.map(({ name, title }) => (
    <option key={name} value={name}>
      {title}
    </option>
  ));
}

export function recipeIn(form: FormData): Recipe {
  const chosen = [...form].filter(([name]) => name.startsWith(OPTION));
  return {
    channel_set: form.get("channel_set") as Recipe["channel_set"],
    architecture: form.get("architecture") as Recipe["architecture"],
    preset: form.get("preset") as string,
    options: Object.fromEntries(
      chosen.map(([name, value]) => [name.slice(OPTION.length), value as string]),
    ),
    seed: Number(form.get("seed")),
    steps: Number(form.get("steps")) || undefined,
  };
}

interface Props {
  choices: Choices;
  /** Further fields for the folded part. */
  more?: ReactNode;
  children?: ReactNode;
}

/** The choices that every training run has. `recipeIn` reads them from the form. */
export function RecipeFields({ choices, more, children }: Props) {
  const [name, setName] = useState(choices.architectures[0].name);
  const architecture = choices.architectures.find((one) => one.name === name)!;
  const channelSets = choices.channel_sets.map((one) => ({
    name: one.channel_set,
    title: `${channelNames(one.channel_set)} (${counted(one.images, "image")})`,
  }));
  return (
    <>
      <div className="loop-pair">
        <Field label="Architecture">
          <select
            name="architecture"
            value={name}
            onChange={(event) => setName(event.target.value)}
          >
            {options(choices.architectures)}
          </select>
        </Field>
        <Field label="Channels">
          <select name="channel_set">{options(channelSets)}</select>
        </Field>
      </div>
      <Field label="Training">
        <select name="preset" key={name}>
          {options(architecture.presets)}
        </select>
      </Field>
      {children}
      <details className="loop-more">
        <summary>More settings</summary>
        <div className="loop-pair">
          {more}
          {architecture.options.map((option) => (
            <Field key={`${name} ${option.name}`} label={option.title}>
              <select name={OPTION + option.name}>{options(option.choices)}</select>
            </Field>
          ))}
          <Field label="Seed">
            <input name="seed" type="number" min={0} defaultValue={0} required />
          </Field>
          <Field label="Training steps">
            <input name="steps" type="number" min={1} placeholder="As the preset has it" />
          </Field>
        </div>
      </details>
    </>
  );
}
