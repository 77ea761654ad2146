"""What a lead can choose for a training run, and how a choice travels."""

from collections.abc import Mapping
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from backend.accounts.access import ProjectView
from backend.accounts.models import Role
from backend.grading.visibility import (
    unless_masked,
)
from backend.imaging.channel_sets import READABLE_SETS
from backend.imaging.models import Split, Status
from backend.iterations.labels import images_in
from backend.iterations.models import TrainingRun
from backend.iterations.training.recipes import MAX_SEED, MAX_STEPS, trainable_sets
from backend.jobs.api import JobSerializer
from ml.detection.recipes import ARCHITECTURES, DEFAULT_ARCHITECTURE
from ml.loop import DEFAULT_PERCENT
from ml.selection.strategies import DEFAULT_STRATEGY, Strategy


class RecipeSerializer(serializers.Serializer[Any]):
    channel_set = serializers.ChoiceField(READABLE_SETS, required=False)
    architecture = serializers.ChoiceField(list(ARCHITECTURES), required=False)
    preset = serializers.CharField(required=False)
    options = serializers.DictField(child=serializers.CharField(), required=False)
    seed = serializers.IntegerField(min_value=0, max_value=MAX_SEED, required=False)
    steps = serializers.IntegerField(min_value=1, max_value=MAX_STEPS, required=False)


class TrainingRunSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    channel_set = serializers.CharField()
    architecture = serializers.CharField()
    architecture_label = serializers.SerializerMethodField()
    preset = serializers.CharField()
    options = serializers.DictField(child=serializers.CharField())
    seed = serializers.IntegerField()
    steps = serializers.IntegerField(allow_null=True)
    created_at = serializers.DateTimeField()
    finished_at = serializers.DateTimeField(allow_null=True)
    job = JobSerializer()

    def get_architecture_label(self, run: TrainingRun) -> str:
        return ARCHITECTURES[run.architecture].label

    def to_representation(self, instance: Any) -> dict[str, Any]:
        shown = super().to_representation(instance)
        # An error may name a file, and files are named after subjects.
        shown["job"]["error"] = shown["job"]["error"] and unless_masked(
            shown["job"]["error"],
            instead="It failed. A lead can see why.",
            membership=self.context["membership"],
        )
        return shown


class NamedChoiceSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    title = serializers.CharField()


class ArchitectureOptionSerializer(NamedChoiceSerializer):
    choices = NamedChoiceSerializer(many=True)


class ArchitectureSerializer(NamedChoiceSerializer):
    presets = NamedChoiceSerializer(many=True)
    options = ArchitectureOptionSerializer(many=True)


class TrainableSetSerializer(serializers.Serializer[Any]):
    channel_set = serializers.CharField()
    images = serializers.IntegerField()
    new_images = serializers.IntegerField(help_text="With labels that no iteration has had.")


class TrainingChoicesSerializer(serializers.Serializer[Any]):
    """What a lead can choose for a training run. In every list the first is the default."""

    channel_sets = TrainableSetSerializer(many=True)
    architectures = ArchitectureSerializer(many=True)
    strategies = NamedChoiceSerializer(many=True)
    share_percent = serializers.FloatField()
    images = serializers.IntegerField()
    pool = serializers.IntegerField(help_text="Unlabelled training images that are in no queue.")


class TrainingChoices(ProjectView):
    roles = {"GET": Role.LEAD}

    @extend_schema(responses=TrainingChoicesSerializer)
    def get(self, request: Request, project_id: int) -> Response:
        strategies = {one.value: one.label for one in (DEFAULT_STRATEGY, *Strategy)}
        choices = {
            "channel_sets": trainable_sets(self.project),
            "architectures": map(_described, dict.fromkeys([DEFAULT_ARCHITECTURE, *ARCHITECTURES])),
            "strategies": _named(strategies),
            "share_percent": DEFAULT_PERCENT,
            "images": self.project.images.count(),
            "pool": images_in(self.project, Split.TRAIN).filter(status=Status.UNLABELLED).count(),
        }
        return Response(TrainingChoicesSerializer(choices).data)


def _described(name: str) -> dict[str, Any]:
    architecture = ARCHITECTURES[name]
    options = [
        {"name": key, "title": option.label, "choices": _named(option.choices)}
        for key, option in architecture.options.items()
    ]
    presets = _named(architecture.presets)
    return {"name": name, "title": architecture.label, "presets": presets, "options": options}


def _named(titles: Mapping[str, str]) -> list[dict[str, str]]:
    return [{"name": name, "title": title} for name, title in titles.items()]
