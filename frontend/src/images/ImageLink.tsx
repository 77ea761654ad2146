import { Link } from "react-router";
import { useProject } from "../api/context";
import "./images.css";

/** An image's thumbnail and name, which open it in the editor. */
export function ImageLink({ id, name }: { id: number; name: string }) {
  const address = `/projects/${useProject().id}/images/${id}`;
  return (
    <Link className="image-link name" to={address}>
      <img src={`/api${address}/thumbnail`} alt="" width={48} height={48} loading="lazy" />
      {name}
    </Link>
  );
}
