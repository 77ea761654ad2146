"""What a lead does with models: bringing one in, and choosing one."""

import shutil
import tempfile
import uuid
from pathlib import Path

from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.db.models import Q

from backend.accounts.models import Project, User
from backend.iterations.library.current import make_current
from backend.iterations.library.model_files import store_model
from backend.iterations.library.sharing import present_key, shareable_file
from backend.iterations.models import ModelOrigin, TrainedModel
from backend.iterations.proposing.cold_start import prepare_images
from backend.jobs.models import Job
from backend.jobs.run import JobRun
from backend.jobs.services import start_job
from backend.storage import local_path
from ml.detection.sharing import without_codes
from ml.errors import InputError
from ml.formats.archives import safe_file_name
from ml.limits import MB, check_file_size

MODEL_BYTES = 200 * MB


@transaction.atomic
def choose_model(*, model: TrainedModel, channel_set: str, user: User) -> None:
    make_current(model=model, channel_set=channel_set)
    prepare_images(project=model.project, user=user)


def upload_model(*, project: Project, user: User, file: UploadedFile) -> Job:
    """Stores the file, and starts the job that checks it. It serves once a lead chooses it."""
    name = safe_file_name(str(file.name))
    check_file_size(name, file.size or 0, MODEL_BYTES)
    stored = default_storage.save(f"models/{project.pk}/upload-{uuid.uuid4().hex}", file)
    arguments = {"stored": stored, "name": name}
    return start_job(project=project, kind="model", arguments=arguments, user=user)


def check_upload(run: JobRun, *, stored: str, name: str) -> None:
    from ml.detection.load import load_detector

    if not default_storage.exists(stored):
        raise InputError(f"{name}: upload the file again.")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, name)
        with local_path(stored) as source:
            shutil.copyfile(source, path)
        default_storage.delete(stored)
        load_detector(path)
        shareable = without_codes(path, present_key())
        model = store_model(
            project=run.project, path=path, name=path.stem[:200], origin=ModelOrigin.UPLOADED
        )
    # A download differs from the stored file in its codes alone.
    with_files = run.project.trained_models.exclude(origin=ModelOrigin.COMBINED)
    alike = [one for one in with_files if one.card.thresholds == model.card.thresholds]
    twin_ids = [one.pk for one in alike if shareable_file(one) == shareable]
    with run.committing():
        twins = run.project.trained_models.filter(Q(sha256=model.sha256) | Q(pk__in=twin_ids))
        if twin := twins.first():
            raise InputError(f"{name}: the project has this model already, as {twin.name}.")
        # Results name their detector, so no two may share a name.
        taken = set(run.project.trained_models.values_list("name", flat=True))
        if model.name in taken:
            model.name = f"{model.name[:190]} ({model.sha256[:6]})"
        model.save()
        prepare_images(project=run.project, user=run.user)
