import type { ReactNode } from "react";
import { Link } from "react-router";
import { useProject } from "../api/context";

/** A figure, linked to its images. They are of one split, so a masked grader gets the figure only. */
export function FigureLink({ to, children }: { to: string; children: ReactNode }) {
  return useProject().is_masked ? children : <Link to={to}>{children}</Link>;
}

/** The line under a chart that leads to its images. */
export function MoreLink(props: { to: string; children: ReactNode }) {
  return !useProject().is_masked && <Link className="dashboard-more" {...props} />;
}
