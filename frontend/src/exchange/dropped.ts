/** Files from a drop or a picker, named with their folders, and sent a batch at a time. */
import { request } from "../api/client";

export interface Dropped {
  name: string;
  file: File;
}

const BATCH_FILES = 50;
const BATCH_BYTES = 16_000_000;
// The server's limit. Past it, the web server would close the connection without a reason.
const MAX_BYTES = 4_000_000_000;

const isClutter = (name: string) =>
  /(^|\/)(\.|~\$|__MACOSX\/|(Thumbs\.db|desktop\.ini)$)/i.test(name);

export function picked(files: FileList | null): Dropped[] {
  return [...(files ?? [])].map((file) => ({ name: file.webkitRelativePath || file.name, file }));
}

export async function droppedOn(transfer: DataTransfer): Promise<Dropped[]> {
  // The browser empties the transfer at the first await, so everything is taken from it first.
  const items = [...transfer.items].map((item) => item.webkitGetAsEntry() ?? item.getAsFile());
  const found = items.map(async (item) => {
    if (item instanceof File) return [{ name: item.name, file: item }];
    return item ? within(item) : [];
  });
  return (await Promise.all(found)).flat();
}

async function within(entry: FileSystemEntry): Promise<Dropped[]> {
  if (entry.isFile) {
    const file = await new Promise<File>((resolve, reject) => {
      (entry as FileSystemFileEntry).file(resolve, reject);
    });
    return [{ name: entry.fullPath.replace(/^\//, ""), file }];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const found: Dropped[][] = [];
  // Each call gives at most a hundred entries.
  for (;;) {
    const entries = await new Promise<FileSystemEntry[]>((resolve, reject) => {
      reader.readEntries(resolve, reject);
    });
    if (!entries.length) return found.flat();
    found.push(...(await Promise.all(entries.map(within))));
  }
}

export function sorted(files: Dropped[]): { wanted: Dropped[]; refusals: string[] } {
  const real = files.filter(({ name }) => !isClutter(name));
  return {
    wanted: real.filter(({ file }) => file.size <= MAX_BYTES),
    refusals: real
      .filter(({ file }) => file.size > MAX_BYTES)
      .map(({ name }) => `${name}: is over the limit of ${MAX_BYTES / 1e9} GB for one file`),
  };
}

export function batches(files: Dropped[]): Dropped[][] {
  const all: Dropped[][] = [];
  let bytes = Infinity;
  for (const each of files) {
    const last = all.at(-1);
    bytes += each.file.size;
    if (last && last.length < BATCH_FILES && bytes <= BATCH_BYTES) {
      last.push(each);
    } else {
      all.push([each]);
      bytes = each.file.size;
    }
  }
  return all;
}

export async function send(url: string, batch: Dropped[]): Promise<void> {
  const body = new FormData();
  for (const { name, file } of batch) {
    body.append("files", file, "file");
    body.append("names", name);
  }
  await request(url, { method: "POST", body });
}
