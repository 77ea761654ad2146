import type { ReactNode } from "react";
import { useTitle } from "../ui/layout";
import "./accounts.css";

/** The frame of the pages that come before signing in. */
export function Entrance({ title, children }: { title: string; children: ReactNode }) {
  useTitle(title);
  return (
    <main className="entrance stack">
      <p className="entrance-brand row">
        <img src="/logo.svg" alt="" width={34} height={34} /> Coneloop
      </p>
      <div className="card stack">
        <h1>{title}</h1>
        {children}
      </div>
      <p className="muted">For research use. Not for diagnosis.</p>
    </main>
  );
}
