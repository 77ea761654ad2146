from django.db import migrations

from backend.annotations.comparison import compare
from ml.points import Kind, Points
from ml.regions import Region
from ml.scoring import Grading


def count_stored_versions(apps, schema_editor):
    Version = apps.get_model("annotations", "Version")
    NetCorrections = apps.get_model("annotations", "NetCorrections")
    first_proposals = {}
    for pk in list(Version.objects.order_by("pk").values_list("pk", flat=True)):
        version = Version.objects.select_related("image").get(pk=pk)
        image, points = version.image, Points.from_bytes(version.points)
        kinds = tuple(kind for kind in Kind if kind.label in version.kinds)
        grading = Grading(points, Region.from_json(version.region), kinds)
        graded = int(grading.is_graded((image.height, image.width)).sum())
        Version.objects.filter(pk=pk).update(graded_point_count=graded)
        if version.grading_pass != "main":
            continue
        if version.origin == "submitted" and version.proposal_id:
            first_proposals.setdefault(image.pk, version.proposal_id)
        if image.pk in first_proposals:
            proposal = image.proposals.get(pk=first_proposals[image.pk])
            same_ids = proposal.lineage == version.lineage
            changes = compare(Points.from_bytes(proposal.points), points, same_ids=same_ids)
            NetCorrections.objects.create(version=version, proposal=proposal, **changes.counts)


class Migration(migrations.Migration):

    dependencies = [
        ('annotations', '0003_graded_points_and_net_corrections'),
    ]

    operations = [
        migrations.RunPython(count_stored_versions, migrations.RunPython.noop),
    ]
