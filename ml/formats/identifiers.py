"""Finds the codes of a table, such as a scale table's, in images' names and folders."""

from collections import defaultdict
from collections.abc import Iterable

from ml.formats.matching import Candidate, Matcher
from ml.formats.whereabouts import code_of, code_tag, starts_with, without_eye
from ml.names import fields_of


class Identifiers:
    """Finds codes, such as a scale table's, among the whole fields of images' names and folders."""

    def __init__(self, identifiers: Iterable[str], matcher: Matcher) -> None:
        self._matcher = matcher
        self._by_code: defaultdict[str, list[str]] = defaultdict(list)
        for identifier in identifiers:
            self._by_code[code_of(identifier)].append(identifier)
        self._lengths = sorted({code.count("_") + 1 for code in self._by_code})

    def found_in(self, image: Candidate) -> tuple[list[str], bool]:
        """The identifiers that fit the image best, and whether they name its own subject.

        Its own subject's come first, then those that begin a name. `P1_OD` is preferred to `P1`.
        """
        ranks: dict[str, tuple[bool, bool]] = {}
        for code, is_at_start in self._occurrences(image):
            is_own = starts_with(code, image.subject)
            if not self._is_anothers(code, image, is_at_start):
                ranks[code] = max(ranks.get(code, (False, False)), (is_own, is_own or is_at_start))
        top = max(ranks.values(), default=(False, False))
        best = [code for code, rank in ranks.items() if rank == top]
        fullest = [
            code
            for code in best
            if not any(code != other and starts_with(other, code) for other in best)
        ]
        return [each for code in fullest for each in self._by_code[code]], top[0]

    def _occurrences(self, image: Candidate) -> Iterable[tuple[str, bool]]:
        folders = [folder for each in image.places[:1] for folder in each.folders[each.named :]]
        paths = [[*folders, name] for name in dict.fromkeys(image.names)]
        for parts in (*paths, [image.facts.subject or "", image.facts.eye or ""]):
            fields = [(each, not n) for part in parts for n, each in enumerate(fields_of(part))]
            for start, (_, is_at_start) in enumerate(fields):
                for length in self._lengths:
                    run = "_".join(each for each, _ in fields[start : start + length])
                    for code in {run, without_eye(run)} & self._by_code.keys():
                        yield code, is_at_start

    def _is_anothers(self, code: str, image: Candidate, is_at_start: bool) -> bool:
        if image.subject and (subject := self._matcher.subject_starting(code)):
            return subject != image.subject
        if is_at_start:
            return False
        # Further along a name, as in 7_ref_12, a short number or a code like its own is not its.
        like_its_own = code_tag(code).sort == code_tag(image.subject).sort != ""
        return like_its_own or (code.isdecimal() and len(code) <= 3)
