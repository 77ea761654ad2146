import { ChevronLeft, ChevronRight } from "lucide-react";
import { useState } from "react";

import { counted, fixed } from "../ui/format";

interface Props {
  places: readonly (readonly number[])[];
  onShow: (x: number, y: number) => void;
}

/** Goes from one difference to the next: on a montage they could not be found by eye. */
export function ChangeStepper({ places, onShow }: Props) {
  const [shown, setShown] = useState<number | null>(null);
  if (!places.length) return null;
  function go(to: number) {
    const index = (to + places.length) % places.length;
    setShown(index);
    onShow(places[index][0], places[index][1]);
  }
  return (
    <div className="row">
      <button
        type="button"
        className="quiet icon-button"
        aria-label="Previous change"
        onClick={() => go((shown ?? 0) - 1)}
      >
        <ChevronLeft />
      </button>
      <small role="status">
        {shown !== null && `${fixed(shown + 1)} of `}
        {counted(places.length, "change")}
      </small>
      <button
        type="button"
        className="quiet icon-button"
        aria-label="Next change"
        onClick={() => go((shown ?? -1) + 1)}
      >
        <ChevronRight />
      </button>
    </div>
  );
}
