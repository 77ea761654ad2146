import { Navigate, useLocation } from "react-router";
import { api } from "../api/client";
import { Problem } from "../ui/feedback";
import { Field } from "../ui/forms";
import { Entrance } from "./Entrance";
import { NewPassword } from "./NewPassword";

export function SetupPage() {
  // After the #, the token reaches no server's log.
  const token = useLocation().hash.slice(1);
  const setup = api.useQuery("get", "/api/setup");
  const create = api.useMutation("post", "/api/setup");
  if (create.isSuccess || setup.data?.needs_first_account === false) {
    return <Navigate to="/" replace />;
  }
  if (!token) return <Navigate to="/sign-in" replace />;
  return (
    <Entrance title="Make the first account">
      <p className="muted">It will be the administrator, who starts projects and adds the team.</p>
      <form
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          const form = new FormData(event.currentTarget);
          const [username, password] = [String(form.get("username")), String(form.get("password"))];
          create.mutate({ body: { token, username, password } });
        }}
      >
        <Field label="User name">
          <input name="username" required autoFocus autoComplete="username" autoCapitalize="none" />
        </Field>
        <NewPassword label="Password" />
        <Problem error={create.error} />
        <button className="primary" disabled={create.isPending}>
          Make the account
        </button>
      </form>
    </Entrance>
  );
}
