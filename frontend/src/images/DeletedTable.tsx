import type { Schema } from "../api/client";
import { moment } from "../ui/format";

interface Props {
  rows: Schema<"Deleted">[];
  onRestore: (id: number) => void;
}

export function DeletedTable({ rows, onRestore }: Props) {
  return (
    <table>
      <thead>
        <tr>
          <th>Name</th>
          <th>Deleted</th>
          <th>Can be restored until</th>
          <td />
        </tr>
      </thead>
      <tbody>
        {rows.map(({ id, name, deleted_at, restorable_until }) => (
          <tr key={id}>
            <td className="name">{name}</td>
            <td>{moment(deleted_at)}</td>
            <td>{moment(restorable_until)}</td>
            <td className="number">
              <button
                className="small"
                aria-label={`Restore ${name}`}
                onClick={() => onRestore(id)}
              >
                Restore
              </button>
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
