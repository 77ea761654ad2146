from django.db import migrations

from backend.grading.disputes import difference_of
from ml.points import Kind, Points
from ml.regions import Region
from ml.scoring import Grading


def _grading(version):
    kinds = tuple(kind for kind in Kind if kind.label in version.kinds)
    return Grading(Points.from_bytes(version.points), Region.from_json(version.region), kinds)


def count_disagreements(apps, schema_editor):
    SecondGrading = apps.get_model("grading", "SecondGrading")
    for pk in list(SecondGrading.objects.filter(settled=None).values_list("pk", flat=True)):
        twice = SecondGrading.objects.select_related("image", "first", "second").get(pk=pk)
        shape = twice.image.height, twice.image.width
        difference = difference_of(_grading(twice.first), _grading(twice.second), shape)
        SecondGrading.objects.filter(pk=pk).update(disagreements=len(difference.disputes))


class Migration(migrations.Migration):

    dependencies = [
        ('grading', '0002_marks_seen'),
    ]

    operations = [
        migrations.RunPython(count_disagreements, migrations.RunPython.noop),
    ]
