import { ChevronLeft, ChevronRight } from "lucide-react";
import { Navigate, useSearchParams } from "react-router";
import { fixed } from "./format";

/** The page number is in the address, so that Back returns to it. */
export function usePage(): number {
  const page = Number(useSearchParams()[0].get("page"));
  return Number.isInteger(page) && page > 0 ? page : 1;
}

export function Pager({ of }: { of: { count: number; page_size: number } }) {
  const [search, setSearch] = useSearchParams();
  const page = usePage();
  const last = Math.max(1, Math.ceil(of.count / of.page_size));
  const at = (number: number) =>
    new URLSearchParams({ ...Object.fromEntries(search), page: String(number) });
  if (page > last) return <Navigate to={`?${at(last)}`} replace />;
  if (last === 1) return null;
  return (
    <nav className="row spread" aria-label="Pages">
      <span className="muted">
        {fixed((page - 1) * of.page_size + 1)} to {fixed(Math.min(of.count, page * of.page_size))}{" "}
        of {fixed(of.count)}
      </span>
      <div className="row">
        <button disabled={page === 1} onClick={() => setSearch(at(page - 1))}>
          <ChevronLeft /> Previous
        </button>
        <button disabled={page === last} onClick={() => setSearch(at(page + 1))}>
          Next <ChevronRight />
        </button>
      </div>
    </nav>
  );
}
