/** Who is signed in and which project is open, for every page below the routes that load them. */
import { createContext, useContext } from "react";
import type { Schema } from "./client";

export const UserContext = createContext<Schema<"User"> | null>(null);
export const ProjectContext = createContext<Schema<"Project"> | null>(null);

function present<Value>(value: Value | null): Value {
  if (!value) throw new Error("This page is outside the route that provides its context.");
  return value;
}

export const useUser = () => present(useContext(UserContext));

/** The open project, with the user's role in it. */
export const useProject = () => present(useContext(ProjectContext));
