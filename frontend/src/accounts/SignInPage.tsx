import { useLocation, useNavigate } from "react-router";
import { api, queryClient } from "../api/client";
import { Notice } from "../ui/feedback";
import { Entrance } from "./Entrance";
import { SignInForm } from "./SignInForm";

export function SignInPage() {
  const navigate = useNavigate();
  const from = (useLocation().state as { from?: string } | null)?.from ?? "/";
  const setup = api.useQuery("get", "/api/setup");
  return (
    <Entrance title="Sign in">
      {setup.data?.needs_first_account && (
        <Notice>
          There is no account yet. To make the first, open the link that Coneloop printed when it
          started.
        </Notice>
      )}
      <SignInForm
        onSignedIn={() => {
          // What was fetched so far belongs to nobody, or to somebody else.
          queryClient.removeQueries();
          void navigate(from, { replace: true });
        }}
      />
      <p className="muted">Forgot your password? A lead of your project can reset it.</p>
    </Entrance>
  );
}
