import {
  type Box,
  type ImagePoint,
  type Size,
  clamp,
  imageBox,
  intersection,
} from "../../viewer/geometry/coordinates";

const LARGEST_SIDE_PX = 192;

export interface Square {
  readonly column: number;
  readonly row: number;
}

/** The grid by which a grader works through an image. Drafts store its keys, so keep its sizes. */
export class Squares {
  readonly sidePx: number;
  readonly columns: number;
  readonly rows: number;

  constructor(private readonly image: Size) {
    const longest = Math.max(image.width, image.height);
    this.sidePx = longest / Math.max(3, Math.ceil(longest / LARGEST_SIDE_PX));
    this.columns = Math.max(1, Math.ceil(image.width / this.sidePx - 1e-9));
    this.rows = Math.max(1, Math.ceil(image.height / this.sidePx - 1e-9));
  }

  get count(): number {
    return this.columns * this.rows;
  }

  keyOf({ column, row }: Square): string {
    return `${column},${row}`;
  }

  withKey(key: string): Square {
    const [column, row] = key.split(",").map(Number);
    return { column, row };
  }

  at({ x, y }: ImagePoint): Square {
    return {
      column: clamp(Math.floor((x + 0.5) / this.sidePx), 0, this.columns - 1),
      row: clamp(Math.floor((y + 0.5) / this.sidePx), 0, this.rows - 1),
    };
  }

  boxOf({ column, row }: Square): Box {
    const left = column * this.sidePx - 0.5;
    const top = row * this.sidePx - 0.5;
    const square = { left, top, right: left + this.sidePx, bottom: top + this.sidePx };
    return intersection(square, imageBox(this.image));
  }

  /** The next square that is `wanted`, going to and fro so that each is beside the last. */
  after(start: Square, wanted: (square: Square) => boolean): Square | null {
    const toAndFro = (column: number, row: number) =>
      row % 2 === 0 ? column : this.columns - 1 - column;
    const first = start.row * this.columns + toAndFro(start.column, start.row);
    for (let step = 1; step <= this.count; step++) {
      const place = (first + step) % this.count;
      const row = Math.floor(place / this.columns);
      const square = { column: toAndFro(place % this.columns, row), row };
      if (wanted(square)) return square;
    }
    return null;
  }
}
