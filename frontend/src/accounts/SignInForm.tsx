import { useState } from "react";
import { api, ApiError } from "../api/client";
import { Notice, Problem } from "../ui/feedback";
import { Field } from "../ui/forms";
import { NewPassword } from "./NewPassword";

interface Props {
  /** Given, it cannot be changed. */
  username?: string;
  onSignedIn: () => void;
}

const mustChoose = (error: unknown) => error instanceof ApiError && error.status === 409;

export function SignInForm({ username, onSignedIn }: Props) {
  const [choosing, setChoosing] = useState(false);
  const signIn = api.useMutation("post", "/api/sign-in", {
    onSuccess: onSignedIn,
    onError: (error) => mustChoose(error) && setChoosing(true),
  });
  return (
    <form
      className="stack"
      onSubmit={(event) => {
        event.preventDefault();
        const form = new FormData(event.currentTarget);
        signIn.mutate({
          body: {
            username: String(form.get("username")),
            password: String(form.get("current")),
            new_password: choosing ? String(form.get("password")) : undefined,
          },
        });
      }}
    >
      <Field label="User name">
        <input
          name="username"
          required
          autoComplete="username"
          autoCapitalize="none"
          autoFocus={!username}
          defaultValue={username}
          readOnly={Boolean(username)}
          tabIndex={username ? -1 : undefined}
        />
      </Field>
      <Field label="Password">
        <input name="current" type="password" required autoComplete="current-password" />
      </Field>
      {choosing && (
        <>
          <Notice>A lead gave you this password. Now choose your own.</Notice>
          <NewPassword label="New password" autoFocus />
        </>
      )}
      {!mustChoose(signIn.error) && <Problem error={signIn.error} />}
      <button className="primary" disabled={signIn.isPending}>
        Sign in
      </button>
    </form>
  );
}
