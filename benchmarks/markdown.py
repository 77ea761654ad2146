"""Results are printed as the tables that the docs hold."""

from collections.abc import Iterable, Sequence


def print_table(heading: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print("|", " | ".join(heading), "|")
    print("|---" * len(heading) + "|")
    for row in rows:
        print("|", " | ".join(map(str, row)), "|", flush=True)
    print()
