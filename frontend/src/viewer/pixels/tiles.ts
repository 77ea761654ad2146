/** One channel's tiles, fetched as the view needs them. */
import { type Schema, request } from "../../api/client";
import { type Box, clamp } from "../geometry/coordinates";

export type ImagePixels = Schema<"ImagePixels">;
export type ChannelPixels = Schema<"ChannelPixels">;

const SAMPLE_ARRAYS = { uint8: Uint8Array, uint16: Uint16Array, float32: Float32Array };
const MAX_KEPT_TILES = 160;
/** Browsers open six connections to a server, and saving must always find one free. */
const MAX_REQUESTS_AT_ONCE = 4;
const RETRY_MS = 2000;

export interface TilePlace {
  level: number;
  column: number;
  row: number;
}

export interface Tile {
  width: number;
  height: number;
  samples: Uint8Array | Uint16Array | Float32Array;
}

export class Tiles {
  /** Whether the last request failed. It is tried again by itself. */
  failing = false;
  /** Least recently wanted first. */
  private readonly kept = new Map<string, Tile>();
  private readonly requested = new Set<string>();
  private wanted: readonly TilePlace[] = [];
  private readonly closing = new AbortController();

  constructor(
    private readonly url: string,
    readonly image: ImagePixels,
    readonly channel: ChannelPixels,
    private readonly onChange: () => void,
  ) {}

  get coarsest(): TilePlace {
    return { level: this.channel.levels - 1, column: 0, row: 0 };
  }

  get isWaiting(): boolean {
    return this.wanted.some((place) => !this.at(place));
  }

  at(place: TilePlace): Tile | undefined {
    return this.kept.get(pathOf(place));
  }

  covering(box: Box, level: number): TilePlace[] {
    const { width, height, tile_px: tilePx } = this.image;
    const index = (at: number, size: number) =>
      Math.floor(clamp(at + 0.5, 0, size - 1) / (tilePx << level));
    const places = [];
    for (let row = index(box.top, height); row <= index(box.bottom, height); row++) {
      for (let column = index(box.left, width); column <= index(box.right, width); column++) {
        places.push({ level, column, row });
      }
    }
    return places;
  }

  /** Replaces what was wanted before, so that a quick pan does not queue all that it passed. */
  want(places: readonly TilePlace[]): void {
    this.wanted = [this.coarsest, ...places];
    for (const path of this.wanted.map(pathOf)) {
      const tile = this.kept.get(path);
      if (tile && this.kept.delete(path)) this.kept.set(path, tile);
    }
    this.fetchWanted();
  }

  /** Reads a level's pixels by column and row, with NaN where the tile has not arrived. */
  sampler(level: number): (column: number, row: number) => number {
    const { tile_px: tilePx } = this.image;
    const { width, height } = this.sizeOf(level);
    let place = { level, column: -1, row: -1 };
    let tile: Tile | undefined;
    return (anyColumn, anyRow) => {
      const x = clamp(anyColumn, 0, width - 1);
      const y = clamp(anyRow, 0, height - 1);
      const column = Math.floor(x / tilePx);
      const row = Math.floor(y / tilePx);
      if (column !== place.column || row !== place.row) {
        place = { level, column, row };
        tile = this.at(place);
      }
      return tile?.samples[(y % tilePx) * tile.width + (x % tilePx)] ?? NaN;
    };
  }

  sizeOf(level: number) {
    const { width, height } = this.image;
    return { width: Math.ceil(width / 2 ** level), height: Math.ceil(height / 2 ** level) };
  }

  close(): void {
    this.closing.abort();
  }

  private fetchWanted(): void {
    for (const place of this.wanted) {
      if (this.requested.size >= MAX_REQUESTS_AT_ONCE || this.closing.signal.aborted) return;
      if (!this.at(place) && !this.requested.has(pathOf(place))) void this.fetch(place);
    }
  }

  private async fetch(place: TilePlace): Promise<void> {
    const path = pathOf(place);
    this.requested.add(path);
    const content = await request(`${this.url}/${path}`, { signal: this.closing.signal })
      .then((response) => response.arrayBuffer())
      .catch(() => null);
    if (this.closing.signal.aborted) return;
    this.failing = content === null;
    if (content) this.keep(place, content);
    this.onChange();
    if (!content) await new Promise((resume) => setTimeout(resume, RETRY_MS));
    this.requested.delete(path);
    this.fetchWanted();
  }

  private keep(place: TilePlace, content: ArrayBuffer): void {
    const { tile_px: tilePx } = this.image;
    const samples = new SAMPLE_ARRAYS[this.channel.sample_type](content);
    const width = Math.min(tilePx, this.sizeOf(place.level).width - place.column * tilePx);
    this.kept.set(pathOf(place), { width, height: samples.length / width, samples });
    const [oldest] = this.kept.keys();
    if (oldest && this.kept.size > MAX_KEPT_TILES + this.wanted.length) this.kept.delete(oldest);
  }
}

function pathOf({ level, column, row }: TilePlace): string {
  return [level, column, row].join("/");
}
