import { FolderOpen, Upload } from "lucide-react";
import { useEffect, useState, type ChangeEvent } from "react";
import { Problem } from "../ui/feedback";
import { droppedOn, picked, type Dropped } from "./dropped";

interface Props {
  compact: boolean;
  onFiles: (files: Dropped[]) => void;
}

export function DropZone({ compact, onFiles }: Props) {
  const [over, setOver] = useState(false);
  const [error, setError] = useState<unknown>();

  // The whole window takes a drop: one that missed would make the browser leave for the file.
  useEffect(() => {
    const listening = new AbortController();
    const on = (type: "dragover" | "dragleave" | "drop", act: (data: DataTransfer) => void) => {
      const listener = (event: DragEvent) => {
        if (!event.dataTransfer?.types.includes("Files")) return;
        event.preventDefault();
        act(event.dataTransfer);
      };
      window.addEventListener(type, listener, { signal: listening.signal });
    };
    on("dragover", () => setOver(true));
    on("dragleave", () => setOver(false));
    on("drop", (data) => {
      setOver(false);
      droppedOn(data).then(onFiles, setError);
    });
    return () => listening.abort();
  }, [onFiles]);

  function choose(event: ChangeEvent<HTMLInputElement>) {
    onFiles(picked(event.target.files));
    event.target.value = "";
  }

  return (
    <div className="exchange-drop" data-over={over} data-compact={compact}>
      {compact ? (
        <span className="muted">Drop more images, point files or tables here.</span>
      ) : (
        <>
          <h2>Drop files, a folder or a zip here</h2>
          <p className="muted">
            Images, with any point files, scale tables and metadata sheets. You see what was
            understood before anything is imported.
          </p>
        </>
      )}
      <div className="row">
        <label className={compact ? "button" : "button primary"}>
          <Upload aria-hidden /> Choose files
          <input type="file" multiple className="visually-hidden" onChange={choose} />
        </label>
        <label className="button">
          <FolderOpen aria-hidden /> Choose a folder
          <input
            type="file"
            className="visually-hidden"
            ref={(input) => input?.setAttribute("webkitdirectory", "")}
            onChange={choose}
          />
        </label>
      </div>
      <Problem error={error} />
    </div>
  );
}
