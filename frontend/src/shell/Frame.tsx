import * as icons from "lucide-react";
import { Link, NavLink, Outlet } from "react-router";
import { SimulatedBadge } from "../ui/feedback";
import { useProject, useUser } from "../api/context";
import { mayOpen } from "./access";
import "./frame.css";

const SECTIONS = [
  { to: "dashboard", label: "Dashboard", Icon: icons.LayoutDashboard },
  { to: "queue", label: "My queue", Icon: icons.ListChecks },
  { to: "images", label: "Images", Icon: icons.Images },
  { to: "review", label: "Review", Icon: icons.BadgeCheck },
  { to: "iterations", label: "Iterations", Icon: icons.RefreshCw },
  { to: "models", label: "Models", Icon: icons.Network },
  { to: "analysis", label: "Analysis", Icon: icons.ChartScatter },
  { to: "import", label: "Import", Icon: icons.Upload },
  { to: "export", label: "Export", Icon: icons.Download },
  { to: "subjects", label: "Subjects", Icon: icons.Eye },
  { to: "team", label: "Team", Icon: icons.Users },
  { to: "jobs", label: "Background work", Icon: icons.Activity },
  { to: "settings", label: "Settings", Icon: icons.Settings },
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
      {SECTIONS.filter(({ to }) => mayOpen(project, to)).map(({ to, label, Icon }) => (
        <NavLink key={to} to={`/projects/${project.id}/${to}`}>
          <Icon /> {label}
        </NavLink>
      ))}
    </Frame>
  );
}
