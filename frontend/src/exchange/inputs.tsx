import { type ComponentProps, useEffect, useRef } from "react";

type Passed<Tag extends "select" | "input"> = Omit<ComponentProps<Tag>, "value" | "onChange">;

interface SelectProps<Value extends string> extends Passed<"select"> {
  /** Each value with its words. */
  options: Record<Value, string>;
  value: string;
  onChange: (value: Value) => void;
}

export function Select<Value extends string>({ options, onChange, ...rest }: SelectProps<Value>) {
  return (
    <select {...rest} onChange={(event) => onChange(event.target.value as Value)}>
      {Object.entries<string>(options).map(([value, words]) => (
        <option key={value} value={value}>
          {words}
        </option>
      ))}
    </select>
  );
}

/** Reports a change on Enter or on leaving it, since each one starts a new preview. */
export function Typed(
  props: Passed<"input"> & { value: string; onChange: (text: string) => void },
) {
  const { value, onChange, ...rest } = props;
  const field = useRef<HTMLInputElement>(null);
  // Another tab may have changed it.
  useEffect(() => {
    if (field.current && field.current !== document.activeElement) field.current.value = value;
  }, [value]);
  const commit = (input: HTMLInputElement) => {
    if (input.value.trim() !== value) onChange(input.value.trim());
  };
  return (
    <input
      {...rest}
      ref={field}
      maxLength={100}
      defaultValue={value}
      onBlur={(event) => commit(event.currentTarget)}
      onKeyDown={(event) => event.key === "Enter" && commit(event.currentTarget)}
    />
  );
}
