/** Routes that load who is signed in and which project is open, before their pages show. */
import { Link, Navigate, Outlet, useLocation, useParams, useRouteError } from "react-router";
import { SignInAgain } from "../accounts/SignInAgain";
import { api, ApiError } from "../api/client";
import { WaitingEdits } from "../draft/WaitingEdits";
import { Loaded, Problem } from "../ui/feedback";
import { Empty, Page } from "../ui/layout";
import { KindsContext, ProjectContext, UserContext } from "../api/context";

export function SignedIn() {
  const me = api.useQuery("get", "/api/me");
  const { pathname, search } = useLocation();
  const error: unknown = me.error;
  if (!me.data && error instanceof ApiError && error.status === 401) {
    return <Navigate to="/sign-in" state={{ from: pathname + search }} replace />;
  }
  return (
    <Loaded query={me}>
      {(user) => (
        <UserContext value={user}>
          <Outlet />
          <WaitingEdits />
          <SignInAgain />
        </UserContext>
      )}
    </Loaded>
  );
}

export function InProject() {
  const project = api.useQuery("get", "/api/projects/{project_id}", {
    params: { path: { project_id: Number(useParams().projectId) } },
  });
  const kinds = api.useQuery("get", "/api/kinds", {}, { staleTime: "static" });
  const error: unknown = project.error;
  if (!project.data && error) return <Lost error={error} />;
  return (
    <Loaded query={project}>
      {(data) => (
        <ProjectContext value={data}>
          <Loaded query={kinds}>
            {(table) => (
              <KindsContext value={table}>
                <Outlet />
              </KindsContext>
            )}
          </Loaded>
        </ProjectContext>
      )}
    </Loaded>
  );
}

export function Lost({ error }: { error?: unknown }) {
  return (
    <main>
      <Page title="This page cannot be shown">
        <Problem error={error} />
        <Empty title="Check the address, or reload the page">
          Or go back to <Link to="/">your projects</Link>.
        </Empty>
      </Page>
    </main>
  );
}

export function Crashed() {
  return <Lost error={useRouteError()} />;
}
