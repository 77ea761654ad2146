import { useEffect, type ReactNode } from "react";

interface Titled {
  title: string;
  /** One line under the title. */
  about?: ReactNode;
  actions?: ReactNode;
  children?: ReactNode;
}

export function useTitle(title: string) {
  useEffect(() => {
    document.title = `${title} · Coneloop`;
  }, [title]);
}

function Heading({ about, actions, children }: Omit<Titled, "title">) {
  return (
    <div className="row spread">
      <div>
        {children}
        {about && <p className="muted">{about}</p>}
      </div>
      {actions && <div className="row">{actions}</div>}
    </div>
  );
}

export function Page({ title, children, ...heading }: Titled) {
  useTitle(title);
  return (
    <div className="page stack">
      <Heading {...heading}>
        <h1>{title}</h1>
      </Heading>
      {children}
    </div>
  );
}

export function Card({ title, children, ...heading }: Titled) {
  return (
    <section className="card stack" aria-label={title}>
      <Heading {...heading}>
        <h2>{title}</h2>
      </Heading>
      {children}
    </section>
  );
}

/** What a page shows when it has nothing: why, and what to do next. */
export function Empty({ title, actions, children }: Omit<Titled, "about">) {
  return (
    <div className="empty stack">
      <h2>{title}</h2>
      <p className="muted">{children}</p>
      {actions && <div className="row">{actions}</div>}
    </div>
  );
}

/** A headline figure. Put several in a `.stats` element. */
export function Stat(props: { label: string; value: ReactNode; note?: ReactNode }) {
  return (
    <div className="card stat">
      <span className="muted">{props.label}</span>
      <strong>{props.value}</strong>
      {props.note && <small className="muted">{props.note}</small>}
    </div>
  );
}
