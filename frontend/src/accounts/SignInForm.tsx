import { api } from "../api/client";
import { Problem } from "../ui/feedback";
import { Field } from "../ui/forms";

interface Props {
  /** Given, it cannot be changed. */
  username?: string;
  onSignedIn: () => void;
}

export function SignInForm({ username, onSignedIn }: Props) {
  const signIn = api.useMutation("post", "/api/sign-in", { onSuccess: onSignedIn });
  return (
    <form
      className="stack"
      onSubmit={(event) => {
        event.preventDefault();
        const form = new FormData(event.currentTarget);
        signIn.mutate({
          body: { username: String(form.get("username")), password: String(form.get("password")) },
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
        <input name="password" type="password" required autoComplete="current-password" />
      </Field>
      <Problem error={signIn.error} />
      <button className="primary" disabled={signIn.isPending}>
        Sign in
      </button>
    </form>
  );
}
