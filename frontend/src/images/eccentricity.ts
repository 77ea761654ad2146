import { fixed } from "../ui/format";

/** A masked grader is told an image's eccentricity only to the nearest degree. */
export function eccentricityOf(image: { eccentricity_deg: number | null }, isMasked: boolean) {
  const degrees = image.eccentricity_deg;
  if (degrees === null) return fixed(null);
  return isMasked ? `about ${fixed(degrees)}°` : `${fixed(degrees, 1)}°`;
}
