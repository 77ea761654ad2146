"""The table of kinds of cell, from which the browser takes their names, colours and sizes."""

from dataclasses import asdict
from typing import get_args

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from ml.points import Kind, MarkShape


class CellKindSerializer(serializers.Serializer[object]):
    code = serializers.ChoiceField(
        [kind.value for kind in Kind], help_text="Its number in a draft's points, and in this list."
    )
    label = serializers.ChoiceField([kind.label for kind in Kind])  # type: ignore[assignment]
    noun = serializers.CharField()
    colour = serializers.CharField()
    shape = serializers.ChoiceField(get_args(MarkShape))
    spacings_px = serializers.ListField(child=serializers.FloatField())
    shown_in = serializers.ListField(
        child=serializers.CharField(), help_text="The channels in which it is marked."
    )
    only_in = serializers.CharField(allow_null=True, help_text="The one that shows its centre.")
    is_dark = serializers.BooleanField(help_text="Its centre is darker than its rim.")
    fills_gaps = serializers.BooleanField(help_text="It lies between the cells of another kind.")
    has_reflectivity = serializers.BooleanField()
    graded_key = serializers.CharField(allow_null=True)


class KindList(APIView):
    @extend_schema(operation_id="kinds_list", responses=CellKindSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The kinds of cell that can be marked."""
        rows = [{"code": kind.value, "label": kind.label, **asdict(kind.traits)} for kind in Kind]
        return Response(CellKindSerializer(rows, many=True).data)
