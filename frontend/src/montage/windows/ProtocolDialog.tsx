import { useState } from "react";
import { api } from "../../api/client";
import { useProject } from "../../api/context";
import { capitalised } from "../../ui/format";
import { Field, FormModal } from "../../ui/forms";
import { MERIDIANS, NUMBER_LIST, type Protocol, numbersIn } from "./words";

const SUGGESTED: Protocol = {
  meridians: MERIDIANS,
  eccentricities_deg: [1, 2, 3, 4],
  side_um: null,
  bound_cells: 100,
  max_shift_um: 50,
};
const SIZES = {
  bound_cells: { unit: "bound cells", usual: 100, max: 1000, step: 1 },
  side_um: { unit: "µm a side", usual: 55, max: 300, step: "any" },
};
type Sizing = keyof typeof SIZES;

export function ProtocolDialog(props: { protocol: Protocol | null; onClose: () => void }) {
  const protocol = props.protocol ?? SUGGESTED;
  const [sizing, setSizing] = useState<Sizing>(protocol.side_um ? "side_um" : "bound_cells");
  const params = { path: { project_id: useProject().id } };
  const save = api.useMutation("put", "/api/projects/{project_id}/protocol", {
    onSuccess: props.onClose,
  });
  function submit(form: FormData) {
    const body = {
      meridians: form.getAll("meridians") as Protocol["meridians"],
      eccentricities_deg: numbersIn(form.get("eccentricities") as string),
      side_um: null,
      bound_cells: null,
      [sizing]: Number(form.get("size")),
      max_shift_um: Number(form.get("shift")),
    };
    save.mutate({ params, body });
  }
  const { usual, max, step } = SIZES[sizing];
  return (
    <FormModal
      title="The project’s protocol"
      action="Save"
      mutation={save}
      onSubmit={submit}
      onClose={props.onClose}
    >
      <p className="muted">
        It holds for every montage. Windows whose grading has begun stay as they are.
      </p>
      <div className="row" role="group" aria-label="Meridians">
        {MERIDIANS.map((meridian) => (
          <label key={meridian} className="row">
            <input
              type="checkbox"
              name="meridians"
              value={meridian}
              defaultChecked={protocol.meridians.includes(meridian)}
            />
            {capitalised(meridian)}
          </label>
        ))}
      </div>
      <Field label="Eccentricities (degrees)" hint="With spaces between them. 0 is the fovea.">
        <input
          name="eccentricities"
          required
          defaultValue={protocol.eccentricities_deg.join(" ")}
          {...NUMBER_LIST}
        />
      </Field>
      <div className="row">
        <Field label="Window size">
          <input
            key={sizing}
            name="size"
            type="number"
            required
            min={5}
            {...{ max, step }}
            defaultValue={protocol[sizing] ?? usual}
          />
        </Field>
        <Field label="Counted in">
          <select value={sizing} onChange={(event) => setSizing(event.target.value as Sizing)}>
            {Object.entries(SIZES).map(([name, { unit }]) => (
              <option key={name} value={name}>
                {unit}
              </option>
            ))}
          </select>
        </Field>
      </div>
      <Field label="May move by up to (µm)" hint="To get off vessels and blur.">
        <input
          name="shift"
          type="number"
          required
          min={0}
          max={500}
          step="any"
          defaultValue={protocol.max_shift_um}
        />
      </Field>
    </FormModal>
  );
}
