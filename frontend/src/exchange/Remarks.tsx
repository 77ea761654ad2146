import type { Schema } from "../api/client";
import { counted, fixed } from "../ui/format";

/** Every file that was not used, with the cause. */
export function Remarks({ summary }: { summary: Schema<"ImportSummary"> }) {
  const unlisted = summary.remark_count - summary.remarks.length;
  return [true, false].map((isError) => {
    const remarks = summary.remarks.filter((remark) => remark.is_error === isError);
    if (!remarks.length) return null;
    const title = isError
      ? `${counted(remarks.length, "problem")}; the other files are not affected`
      : `${fixed(remarks.length)} skipped`;
    return (
      <details
        key={title}
        className="notice"
        data-tone={isError ? "bad" : "plain"}
        open={isError || remarks.length <= 3}
      >
        <summary>{title}</summary>
        <ul className="exchange-remarks" tabIndex={0} aria-label={title}>
          {remarks.map(({ message }) => (
            <li key={message}>{message}</li>
          ))}
          {unlisted > 0 && (
            <li>{counted(unlisted, "more remark is", "more remarks are")} not listed.</li>
          )}
        </ul>
      </details>
    );
  });
}
