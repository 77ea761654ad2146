import "./history.css";
import type { Comment, Version } from "./versions";

interface Props {
  comments: readonly Comment[];
  onShow: (x: number, y: number) => void;
  onRemove?: (comment: Comment) => void;
}

export function CommentList({ comments, onShow, onRemove }: Props) {
  if (!comments.length) return null;
  return (
    <ol className="comments">
      {comments.map((comment, index) => {
        const { text, x, y } = comment;
        return (
          <li key={index}>
            <p>{text}</p>
            {x !== null && y !== null && (
              <button
                type="button"
                className="small"
                aria-label={`Show comment ${index + 1}`}
                onClick={() => onShow(x, y)}
              >
                Show
              </button>
            )}{" "}
            {onRemove && (
              <button
                type="button"
                className="small quiet"
                aria-label={`Remove comment ${index + 1}`}
                onClick={() => onRemove(comment)}
              >
                Remove
              </button>
            )}
          </li>
        );
      })}
    </ol>
  );
}

export function ReviewersComments({
  version,
  numbered,
  onShow,
}: { version: Version; numbered?: boolean } & Pick<Props, "onShow">) {
  if (!version.comments.length) return null;
  return (
    <section className="returned stack" aria-label="Reviewer’s comments">
      <h2>
        {numbered ? `Version ${version.number} was returned` : "Returned"} by{" "}
        {version.reviewer ?? "the reviewer"}
      </h2>
      <CommentList comments={version.comments} onShow={onShow} />
    </section>
  );
}
