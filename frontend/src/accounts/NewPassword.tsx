import { useState } from "react";
import { Field } from "../ui/forms";

/** A form's `password`, which the browser submits only when it was typed the same twice. */
export function NewPassword({ label, autoFocus }: { label: string; autoFocus?: boolean }) {
  const [password, setPassword] = useState("");
  const [again, setAgain] = useState("");
  return (
    <>
      <Field label={label} hint="At least 8 characters, and not a common password.">
        <input
          name="password"
          autoFocus={autoFocus}
          type="password"
          required
          autoComplete="new-password"
          onChange={(event) => setPassword(event.target.value)}
        />
      </Field>
      <Field label="The same again">
        <input
          type="password"
          required
          autoComplete="new-password"
          onChange={(event) => setAgain(event.target.value)}
          ref={(input) => input?.setCustomValidity(again === password ? "" : "The two differ.")}
        />
      </Field>
    </>
  );
}
