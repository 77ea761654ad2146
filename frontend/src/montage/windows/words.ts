import type { Schema } from "../../api/client";
import { fixed } from "../../ui/format";

export type Survey = Schema<"Survey">;
export type Place = Survey["places"][number];
export type Protocol = Schema<"Protocol">;

export const MERIDIANS: Protocol["meridians"] = ["temporal", "superior", "nasal", "inferior"];

/** An input's rules for a list of eccentricities. A comma between digits may be a decimal mark. */
export const NUMBER_LIST = {
  pattern: String.raw`\s*\d*\.?\d+((\s*;\s*|,?\s+)\d*\.?\d+)*\s*`,
  title: "Numbers with spaces between them and decimal points, such as 0 0.5 1",
};

export const numbersIn = (list: string) => (list.match(/[\d.]+/g) ?? []).map(Number);

export const placeName = ({ meridian, eccentricity_deg }: Place) =>
  meridian === "centre" ? "Fovea" : `${eccentricity_deg}° ${meridian}`;

export function protocolWords(protocol: Protocol): string {
  const { meridians, eccentricities_deg, side_um, bound_cells, max_shift_um } = protocol;
  const size = side_um ? `${side_um} µm a side` : `${fixed(bound_cells)} bound cells`;
  const along = meridians.length === MERIDIANS.length ? "all meridians" : meridians.join(", ");
  return `${eccentricities_deg.join(", ")}°; ${along}; ${size}; moved by up to ${max_shift_um} µm.`;
}
