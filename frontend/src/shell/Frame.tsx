import * as icons from "lucide-react";
import { Link, NavLink, Outlet } from "react-router";
import { SimulatedBadge } from "../ui/feedback";
import { useProject, useUser } from "../api/context";
import "./frame.css";

const EVERYONE = ["viewer", "grader", "lead"];
const WORKERS = ["grader", "lead"];
const LEADS = ["lead"];

const SECTIONS = [
  { to: "dashboard", label: "Dashboard", Icon: icons.LayoutDashboard, roles: EVERYONE },
  { to: "queue", label: "My queue", Icon: icons.ListChecks, roles: WORKERS },
  { to: "images", label: "Images", Icon: icons.Images, roles: EVERYONE },
  { to: "review", label: "Review", Icon: icons.BadgeCheck, roles: LEADS },
  { to: "iterations", label: "Iterations", Icon: icons.RefreshCw, roles: EVERYONE },
  { to: "models", label: "Models", Icon: icons.Network, roles: LEADS },
  { to: "analysis", label: "Analysis", Icon: icons.ChartScatter, roles: EVERYONE },
  { to: "import", label: "Import", Icon: icons.Upload, roles: LEADS },
  { to: "export", label: "Export", Icon: icons.Download, roles: LEADS },
  { to: "subjects", label: "Subjects", Icon: icons.Eye, roles: LEADS },
  { to: "team", label: "Team", Icon: icons.Users, roles: LEADS },
  { to: "jobs", label: "Background work", Icon: icons.Activity, roles: LEADS },
  { to: "settings", label: "Settings", Icon: icons.Settings, roles: LEADS },
];

function Frame({ children }: { children?: React.ReactNode }) {
  return (
    <div className="frame">
      <a className="frame-skip button" href="#content">
        Skip to the content
      </a>
      <nav className="frame-side" aria-label="Main">
        <Link to="/" className="frame-brand">
          <img src="/logo.svg" alt="" width={26} height={26} /> Coneloop
        </Link>
        {children}
        <NavLink to="/account" className="frame-account">
          <icons.CircleUser /> {useUser().username}
        </NavLink>
      </nav>
      <main id="content">
        <Outlet />
      </main>
    </div>
  );
}

export function HomeFrame() {
  return (
    <Frame>
      <NavLink to="/" end>
        <icons.Folder /> Projects
      </NavLink>
    </Frame>
  );
}

export function ProjectFrame() {
  const project = useProject();
  return (
    <Frame>
      <p className="frame-project name">
        {project.name} <SimulatedBadge label={project.simulated_label} />
      </p>
      {SECTIONS.filter(({ roles }) => roles.includes(project.role)).map(({ to, label, Icon }) => (
        <NavLink key={to} to={`/projects/${project.id}/${to}`}>
          <Icon /> {label}
        </NavLink>
      ))}
    </Frame>
  );
}
