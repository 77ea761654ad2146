/** Who is signed in, which project is open and the kinds of cell, for the pages below the gates. */
import { createContext, useContext } from "react";
import type { Schema } from "./client";

export const UserContext = createContext<Schema<"User"> | null>(null);
export const ProjectContext = createContext<Schema<"Project"> | null>(null);

/** A row of the server's table of kinds. Its `code` is its place in the table. */
export type CellKind = Schema<"CellKind">;
export const KindsContext = createContext<readonly CellKind[] | null>(null);

function present<Value>(value: Value | null): Value {
  if (!value) throw new Error("This page is outside the route that provides its context.");
  return value;
}

export const useUser = () => present(useContext(UserContext));

/** The open project, with the user's role in it. */
export const useProject = () => present(useContext(ProjectContext));

export const useKinds = () => present(useContext(KindsContext));

/** A kind's name to head a column or begin a label, such as "Cone". */
export const titleOf = ({ noun }: CellKind) => noun[0].toUpperCase() + noun.slice(1);

/** Each kind's cells in a sentence, such as "RPE cells", by its label. */
export function useKindNouns(): Record<string, string> {
  return Object.fromEntries(useKinds().map(({ label, noun }) => [label, `${noun}s`]));
}

/** Each kind's title, by its label. */
export function useKindTitles(): Record<CellKind["label"], string> {
  const pairs = useKinds().map((kind) => [kind.label, titleOf(kind)]);
  return Object.fromEntries(pairs);
}
