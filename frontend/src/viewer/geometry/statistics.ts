/** The value below which `share` of the values lie. NaN if there are none. */
export function quantile(values: ArrayLike<number>, share: number): number {
  return Float64Array.from(values).sort()[Math.round(share * (values.length - 1))] ?? NaN;
}
