import { type ChangeEvent, useState } from "react";

type NamesOf<Stored, Value> = {
  [Name in keyof Stored]: Stored[Name] extends Value ? Name : never;
}[keyof Stored];

/**
 * A form over stored values, which yields only the fields that its user changed.
 *
 * Sending the others too would undo whatever a colleague has changed since the form was opened.
 */
export function useChanges<Stored extends object>(stored: Stored) {
  const [changes, setChanges] = useState<Partial<Stored>>({});
  const values = { ...stored, ...changes };
  function set<Name extends keyof Stored>(name: Name, value: Stored[Name]): void {
    setChanges((earlier) => {
      const later = { ...earlier, [name]: value };
      if (value === stored[name]) delete later[name];
      return later;
    });
  }
  return {
    changes,
    values,
    isUnchanged: Object.keys(changes).length === 0,
    set,
    /** For a form that stays open once its changes have been saved. */
    clear: () => setChanges({}),
    /** The props of an `input`, a `textarea` or a `select`. */
    text: <Name extends NamesOf<Stored, string>>(name: Name) => ({
      value: values[name] as string,
      onChange: (event: ChangeEvent<{ value: string }>) =>
        set(name, event.target.value as Stored[Name]),
    }),
    checkbox: <Name extends NamesOf<Stored, boolean>>(name: Name) => ({
      checked: values[name] as boolean,
      onChange: (event: ChangeEvent<HTMLInputElement>) =>
        set(name, event.target.checked as Stored[Name]),
    }),
  };
}
