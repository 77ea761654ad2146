import { Plus } from "lucide-react";
import { useState } from "react";
import { Link, useNavigate } from "react-router";
import { api } from "../api/client";
import { DeletedTable } from "../images/DeletedTable";
import { useUser } from "../api/context";
import { Loaded, Problem, SimulatedBadge } from "../ui/feedback";
import { Field, FormModal } from "../ui/forms";
import { Card, Empty, Page } from "../ui/layout";
import "./accounts.css";

export function ProjectsPage() {
  const user = useUser();
  const projects = api.useQuery("get", "/api/projects");
  const [creating, setCreating] = useState(false);
  const create = user.may_create_projects && (
    <button className="primary" onClick={() => setCreating(true)}>
      <Plus /> New project
    </button>
  );
  return (
    <Page title="Projects" actions={Boolean(projects.data?.length) && create}>
      <Loaded query={projects}>
        {(rows) =>
          rows.length === 0 ? (
            <Empty title="No projects yet" actions={create}>
              {create
                ? "A project holds one study's images, team and models. Start one, then import images."
                : `Ask a project's lead to add you. Your user name is ${user.username}.`}
            </Empty>
          ) : (
            <ul className="projects">
              {rows.map((project) => (
                <li key={project.id}>
                  <Link className="card stack" to={`/projects/${project.id}`}>
                    <h2 className="name">{project.name}</h2>
                    <span className="row">
                      <span className="muted">You are a {project.role}</span>
                      <SimulatedBadge label={project.simulated_label} />
                    </span>
                  </Link>
                </li>
              ))}
            </ul>
          )
        }
      </Loaded>
      <DeletedProjects />
      {creating && <NewProject onClose={() => setCreating(false)} />}
    </Page>
  );
}

function NewProject({ onClose }: { onClose: () => void }) {
  const navigate = useNavigate();
  const create = api.useMutation("post", "/api/projects", {
    onSuccess: (project) => navigate(`/projects/${project.id}/import`),
  });
  return (
    <FormModal
      title="New project"
      action="Create"
      mutation={create}
      onClose={onClose}
      onSubmit={(form) => create.mutate({ body: { name: String(form.get("name")) } })}
    >
      <Field label="Name">
        <input name="name" required maxLength={200} />
      </Field>
    </FormModal>
  );
}

function DeletedProjects() {
  const deleted = api.useQuery("get", "/api/deleted-projects");
  const restore = api.useMutation("post", "/api/deleted-projects/{project_id}/restore");
  if (!deleted.data?.length) return null;
  return (
    <Card title="Deleted projects">
      <Problem error={restore.error} />
      <DeletedTable
        rows={deleted.data}
        onRestore={(id) => restore.mutate({ params: { path: { project_id: id } } })}
      />
    </Card>
  );
}
