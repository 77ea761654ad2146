/** What the editor asks of a draft's points, kept up to date at the cost of the edit alone. */
import type { CellKind } from "../api/context";
import type { Draft, DraftChange, Kind, Outline } from "../draft/types";
import { type Box, type ImagePoint, imageBox, imagePoint } from "../viewer/geometry/coordinates";
import { quantile } from "../viewer/geometry/statistics";
import { type Region, gradedTest, ungradableShare } from "./geometry/region";
import { type Neighbour, SpatialIndex } from "./geometry/spatialIndex";

/** Fewer marks than this are scattered ones, whose distances are not the mosaic's. */
const MIN_MARKS_FOR_SPACING = 20;
const NEIGHBOURS = 9;
const FURTHEST_NEIGHBOUR_PX = 200;
const SAMPLED_MARKS = 200;
/** A point's tally is its kind, if it lies in the graded region. */
const OUTSIDE = "outside";
const DELETED = "deleted";
type Tally = Kind | typeof OUTSIDE | typeof DELETED;

export class Mosaic {
  index!: SpatialIndex;
  region!: Region;
  isGraded!: (x: number, y: number) => boolean;
  /** The share of the graded outlines, or else of the image, that ungradable areas take up. */
  ungradableShare = 0;
  private outlines: readonly Outline[] = [];
  private tallyOf: Tally[] = [];
  private tallies = new Map<Tally, number>();
  private typical: (number | null)[] = [];

  constructor(
    private readonly draft: Draft,
    private readonly kinds: readonly CellKind[],
  ) {
    this.follow({ points: null, remote: true });
  }

  /** How many marks lie outside the graded region, or in an ungradable part. */
  get outside(): number {
    return this.tallies.get(OUTSIDE) ?? 0;
  }

  /** How many marks of a kind lie in the graded region. */
  count(kind: Kind): number {
    return this.tallies.get(kind) ?? 0;
  }

  follow(change: DraftChange): void {
    const { points } = this.draft;
    const slots = change.points?.flatMap(({ id }) => points.slotOf(id) ?? []);
    if (slots) for (const slot of slots) this.index.update(slot);
    else this.index = new SpatialIndex(points, this.draft);
    if (!slots || points.count < SAMPLED_MARKS) this.typical = [];

    const outlines = [...this.draft.outlines.values()];
    const sameRegion =
      outlines.length === this.outlines.length &&
      outlines.every((outline, index) => outline === this.outlines[index]);
    if (slots && sameRegion) for (const slot of slots) this.tally(slot);
    else this.takeRegion(outlines);
  }

  positionOf(slot: number): ImagePoint {
    return imagePoint(this.draft.points.x[slot], this.draft.points.y[slot]);
  }

  idAt(at: ImagePoint, reachPx: number): number | null {
    const [nearest] = this.index.nearest(at, 1, reachPx);
    return nearest ? this.draft.points.ids[nearest.slot] : null;
  }

  idsWithin(box: Box, wanted: (x: number, y: number) => boolean = () => true): number[] {
    const ids: number[] = [];
    this.index.within(box, (slot, x, y) => {
      if (wanted(x, y)) ids.push(this.draft.points.ids[slot]);
    });
    return ids;
  }

  /** The nearest few marks, of one kind or of any. */
  neighbours(at: ImagePoint, kind?: Kind, count = NEIGHBOURS): Neighbour[] {
    const kinds = this.draft.points.kind;
    const wanted = (slot: number) => kind === undefined || kinds[slot] === kind;
    return this.index.nearest(at, count, FURTHEST_NEIGHBOUR_PX, wanted);
  }

  /** The distance between the marks around a place, or null where they are too few to tell. */
  spacingNear(at: ImagePoint, kind?: Kind): number | null {
    const count = kind === undefined ? this.draft.points.count : this.count(kind);
    const around = count < MIN_MARKS_FOR_SPACING ? [] : this.neighbours(at, kind);
    if (around.length < NEIGHBOURS) return null;
    const slots = around.map(({ slot }) => slot);
    return this.medianGap(slots, kind);
  }

  /** One spacing for the whole image, so that marks keep their size as the view moves. */
  typicalSpacing(kind: Kind): number {
    if (this.count(kind) >= MIN_MARKS_FOR_SPACING && this.typical[kind] === undefined) {
      const slots = this.tallyOf.flatMap((tally, slot) => (tally === kind ? slot : []));
      const stride = Math.ceil(slots.length / SAMPLED_MARKS);
      const sample = slots.filter((_, index) => index % stride === 0);
      this.typical[kind] = this.medianGap(sample, kind);
    }
    // Until an image has enough marks to say, the middle of the kind's own range stands in.
    const { spacings_px: usualPx } = this.kinds[kind];
    const middle = (usualPx.length - 1) / 2;
    return this.typical[kind] ?? (usualPx[Math.floor(middle)] + usualPx[Math.ceil(middle)]) / 2;
  }

  private medianGap(slots: readonly number[], kind?: Kind): number | null {
    const gaps = slots.flatMap((slot) => {
      const [, nearest] = this.neighbours(this.positionOf(slot), kind, 2);
      return nearest?.distancePx || [];
    });
    return gaps.length ? quantile(gaps, 0.5) : null;
  }

  private takeRegion(outlines: readonly Outline[]): void {
    const cornersOf = (part: Outline["part"]) =>
      outlines.filter((outline) => outline.part === part).map(({ corners }) => corners);
    this.outlines = outlines;
    this.region = { graded: cornersOf("graded"), ungradable: cornersOf("ungradable") };
    this.isGraded = gradedTest(this.region);
    this.ungradableShare = ungradableShare(this.region, imageBox(this.draft));
    this.tallyOf = [];
    this.tallies.clear();
    for (let slot = 0; slot < this.draft.points.length; slot++) this.tally(slot);
  }

  private tally(slot: number): void {
    const { x, y, kind, alive } = this.draft.points;
    const tally = !alive[slot]
      ? DELETED
      : this.isGraded(x[slot], y[slot])
        ? (kind[slot] as Kind)
        : OUTSIDE;
    const before = this.tallyOf[slot] ?? DELETED;
    this.tallies.set(before, (this.tallies.get(before) ?? 0) - 1);
    this.tallies.set(tally, (this.tallies.get(tally) ?? 0) + 1);
    this.tallyOf[slot] = tally;
  }
}
