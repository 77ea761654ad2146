import type { PlotOptions } from "@observablehq/plot";
import { Download } from "lucide-react";
import { useEffect, useRef, useState, type ReactNode } from "react";
import { useProject } from "../api/context";
import { capitalised } from "../ui/format";
import { Card } from "../ui/layout";
import { download, toCsv, type Row } from "./download";
import { draw } from "./drawing";

interface ChartProps {
  title: string;
  about?: ReactNode;
  /** What the CSV download holds. */
  rows: readonly Row[];
  /** A colour channel with named values gets a legend. */
  plot: PlotOptions;
  /** A click, with the datum that a mark with `tip` or `Plot.pointer` has in focus. */
  onPick?: (datum: never) => void;
  /** What to call the data, if it is not all of the project's: see `SimulatedBadge`. */
  simulated?: string;
  children?: ReactNode;
}

export function Chart({ title, about, rows, plot, onPick, children, ...props }: ChartProps) {
  const project = useProject();
  const simulated = props.simulated ?? project.simulated_label;
  const holder = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(0);

  useEffect(() => {
    const observer = new ResizeObserver(([entry]) => setWidth(Math.floor(entry.contentRect.width)));
    observer.observe(holder.current!);
    return () => observer.disconnect();
  }, []);

  useEffect(() => {
    if (!width) return;
    const svg = draw(plot, width, title, simulated ? capitalised(`${simulated} data`) : undefined);
    if (onPick) {
      svg.addEventListener("input", () => (svg.style.cursor = svg.value ? "pointer" : ""));
      svg.addEventListener("click", () => svg.value && onPick(svg.value as never));
    }
    holder.current?.replaceChildren(svg);
  }, [plot, width, title, simulated, onPick]);

  const files = {
    SVG: () => new XMLSerializer().serializeToString(holder.current!.firstChild!),
    CSV: () => toCsv(simulated ? rows.map((row) => ({ ...row, data: simulated })) : rows),
  };
  const actions = Object.entries(files).map(([format, content]) => (
    <button
      key={format}
      className="quiet small"
      aria-label={`Download ${title} as ${format}`}
      onClick={() => {
        const type = format === "SVG" ? "image/svg+xml" : "text/csv";
        download(`${title}.${format.toLowerCase()}`, type, content());
      }}
    >
      <Download /> {format}
    </button>
  ));
  return (
    <Card title={title} actions={actions}>
      {about && <p className="muted">{about}</p>}
      <div ref={holder} />
      {children}
    </Card>
  );
}
