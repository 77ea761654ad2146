import { isActive } from "../jobs/useJob";
import { Badge } from "../ui/feedback";
import type { Iteration } from "./words";

export function Outcome({ iteration }: { iteration: Iteration }) {
  if (iteration.took_over) return <Badge tone="good">Took over</Badge>;
  if (iteration.finished_at) return <Badge tone="warn">Did not take over</Badge>;
  if (isActive(iteration.job)) return <Badge tone="info">Under way</Badge>;
  return iteration.job.state === "failed" ? (
    <Badge tone="bad">Failed</Badge>
  ) : (
    <Badge>Cancelled</Badge>
  );
}
