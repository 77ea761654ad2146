from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from backend.grading.api.selection import ImageSelectionSerializer, SelectionView
from backend.imaging.models import Eye
from backend.projects.api.outcome import NameField, OutcomeSerializer, told
from backend.projects.channels import change_modality, part_channels
from backend.projects.moving import move_images
from backend.projects.wording import MODALITIES
from backend.web.fields import checked


class DestinationSerializer(serializers.Serializer[Any]):
    """What is left out stays as it is."""

    subject = NameField(required=False, help_text="A code. An unknown one makes a new subject.")
    visit = NameField(required=False, allow_blank=True, help_text="A label, new or known.")
    date = serializers.DateField(required=False, help_text="Of a new visit.")
    eye = serializers.ChoiceField(Eye.choices, required=False, allow_blank=True)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if not attrs:
            raise serializers.ValidationError("Choose a subject, a visit or an eye.")
        if "date" in attrs and not attrs.get("visit"):
            attrs["visit"] = str(attrs["date"])
        return attrs


class MoveImagesSerializer(ImageSelectionSerializer):
    to = DestinationSerializer()


class PartChannelsSerializer(ImageSelectionSerializer):
    modality = serializers.ChoiceField(
        list(MODALITIES), help_text="What the channel is called now."
    )


class ChangeModalitySerializer(PartChannelsSerializer):
    to = serializers.ChoiceField(list(MODALITIES))


class MoveImages(SelectionView):
    @extend_schema(request=MoveImagesSerializer, responses=OutcomeSerializer)
    def post(self, request: Request, project_id: int) -> Response:
        """Moves images, with their labels. A move that would flatter a model is refused."""
        given = checked(MoveImagesSerializer, request.data)
        images = self.selected_to_mend(given)
        return told(
            request, move_images(project=self.project, images=images, user=self.user, **given["to"])
        )


class ChangeModality(SelectionView):
    @extend_schema(request=ChangeModalitySerializer, responses=OutcomeSerializer)
    def post(self, request: Request, project_id: int) -> Response:
        """Calls a channel by another modality. Where an image has both, they change places."""
        given = checked(ChangeModalitySerializer, request.data)
        outcome = change_modality(
            project=self.project,
            images=self.selected_to_mend(given),
            modality=given["modality"],
            to=given["to"],
            user=self.user,
        )
        return told(request, outcome)


class PartChannels(SelectionView):
    @extend_schema(request=PartChannelsSerializer, responses=OutcomeSerializer)
    def post(self, request: Request, project_id: int) -> Response:
        """Makes a channel an image of its own. The labels stay with the other channels."""
        given = checked(PartChannelsSerializer, request.data)
        outcome = part_channels(
            project=self.project,
            images=self.selected_to_mend(given),
            modality=given["modality"],
            user=self.user,
        )
        return told(request, outcome)
