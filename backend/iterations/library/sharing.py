"""Models that leave the lab name no subject, and are known again when they come back."""

from django.conf import settings

from backend.accounts.models import Project
from backend.imaging.erased import Erased
from backend.iterations.models import LabKey, TrainedModel
from backend.storage import local_path
from ml.detection.sharing import hidden, is_hidden, lab_key, without_codes


def present_key() -> str:
    """This installation's key. It is noted in the database, and so outlives a restore."""
    return LabKey.objects.get_or_create(key=lab_key(settings.SECRET_KEY))[0].key


def lab_keys() -> set[str]:
    """Every key with which this lab may have hidden a code."""
    return {lab_key(settings.SECRET_KEY), *LabKey.objects.values_list("key", flat=True)}


def shareable_file(model: TrainedModel) -> bytes:
    with local_path(str(model.file.name)) as path:
        return without_codes(path, present_key())


class ShownCodes:
    """The subjects on a project's cards as its leads see them."""

    def __init__(self, project: Project) -> None:
        self._erased, keys = Erased(project), lab_keys()
        self._revealed = {
            hidden(code, key): subject.code
            for subject in project.subjects.all()
            for code in subject.codes
            for key in keys
        }

    def of(self, model: TrainedModel) -> tuple[list[str], int]:
        """The codes that can be shown, and how many others are hidden or were erased."""
        codes = {self._revealed.get(code, code) for code in model.card_json["subjects"]}
        shown = sorted(one for one in codes if not (is_hidden(one) or self._erased.subject(one)))
        return shown, len(codes) - len(shown)
