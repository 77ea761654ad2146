"""Small files as a lab would have them."""

import io
import zipfile

import numpy as np
import openpyxl
import PIL.Image
import scipy.io
import tifffile


def pixels(seed=0, shape=(30, 50), dtype=np.uint8):
    return np.random.default_rng(seed).integers(1, 200, shape).astype(dtype)


def tiff(array, **options):
    buffer = io.BytesIO()
    tifffile.imwrite(buffer, array, **options)
    return buffer.getvalue()


def image(seed=0, shape=(30, 50)):
    return tiff(pixels(seed, shape))


def mat(**variables):
    buffer = io.BytesIO()
    scipy.io.savemat(buffer, variables)
    return buffer.getvalue()


def by_pillow(array, kind, mode=None, **options):
    buffer = io.BytesIO()
    picture = PIL.Image.fromarray(array)
    (picture.convert(mode) if mode else picture).save(buffer, kind, **options)
    return buffer.getvalue()


def workbook(rows):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(buffer)
    return buffer.getvalue()


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def write(folder, files):
    """Returns the last file's path."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def lattice(width, height, spacing=6.0):
    rows, columns = np.mgrid[
        1 : height - 1 : spacing * 0.866, 1 : width - spacing / 2 - 1 : spacing
    ]
    columns[1::2] += spacing / 2
    return np.column_stack([columns.ravel(), rows.ravel()])


def matlab_list(xy):
    return "".join(f"{x + 1},{y + 1}\n" for x, y in xy)


def point_rows(header, rows, between=","):
    lines = [header] * bool(header) + [between.join(map(str, row)) for row in rows]
    return "".join(f"{line}\n" for line in lines)
