"""What files leave open and only the user can say, with the answers that were given."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace

from ml.errors import InputError


@dataclass(frozen=True)
class Question:
    key: str  # one answer holds for every file that raises the same question
    text: str
    options: Mapping[str, str]  # each answer, with its words
    default: str | None = None  # without one, nothing goes on until it is answered

    @property
    def at_the_command_line(self) -> str:
        first, *others = self.options
        how = f"{self.key}={first}"
        how = f'"{how}"' if " " in how else how
        return f"{self.text} Say so with --answer {how} (or {', or '.join(others)})"


class OpenQuestionError(InputError):
    """A file cannot be read until a question is answered."""

    def __init__(self, question: Question) -> None:
        super().__init__(question.at_the_command_line)


class Answers:
    """Answers questions from what the user has said, and remembers which were asked."""

    def __init__(self, given: Mapping[str, str] | None = None) -> None:
        self._given = {key.casefold(): value for key, value in (given or {}).items()}
        self._asked: dict[tuple[str, frozenset[str]], Question] = {}
        self.times: Counter[str] = Counter()

    @property
    def asked(self) -> list[Question]:
        return list(self._asked.values())

    @property
    def open(self) -> list[Question]:
        return [question for question in self.asked if self.given_for(question) is None]

    def given_for(self, question: Question) -> str | None:
        said = self._given.get(question.key.casefold(), "").casefold()
        return next((one for one in question.options if one.casefold() == said), question.default)

    def to(self, question: Question) -> str | None:
        return self.given_for(self._noted(question))

    def required(self, question: Question) -> str:
        first = self._noted(question)
        if (answer := self.given_for(first)) is None:
            raise OpenQuestionError(replace(first, text=question.text))
        return answer

    def _noted(self, question: Question) -> Question:
        """The first asking of the question. One with other options gets a key of its own."""
        identity = question.key, frozenset(question.options)
        if identity not in self._asked:
            earlier = sum(key == question.key for key, _ in self._asked)
            key = f"{question.key}-{earlier + 1}" if earlier else question.key
            self._asked[identity] = replace(question, key=key)
        self.times[self._asked[identity].key] += 1
        return self._asked[identity]
