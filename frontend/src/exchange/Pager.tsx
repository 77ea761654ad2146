import { fixed } from "../ui/format";

interface PagerProps {
  page: { count: number; page_size: number };
  offset: number;
  onChange: (offset: number) => void;
}

/** Previous and Next, for a list that is longer than its page. */
export function Pager({ page, offset, onChange }: PagerProps) {
  const last = Math.min(offset + page.page_size, page.count);
  if (!offset && last >= page.count) return null;
  return (
    <>
      <span className="muted">
        {fixed(offset + 1)} to {fixed(last)} of {fixed(page.count)}
      </span>
      <button disabled={!offset} onClick={() => onChange(offset - page.page_size)}>
        Previous
      </button>
      <button disabled={last >= page.count} onClick={() => onChange(last)}>
        Next
      </button>
    </>
  );
}
