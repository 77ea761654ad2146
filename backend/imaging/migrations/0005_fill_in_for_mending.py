from django.db import migrations
from django.utils.crypto import salted_hmac

from backend.imaging.erased import code_digest


def keep_sharing_numbers(apps, schema_editor):
    """0.1.0 derived them from the server's key, and its exports must match later ones."""
    subjects = list(apps.get_model("imaging", "Subject").objects.all())
    for subject in subjects:
        digest = salted_hmac("coneloop.subject-codes", str(subject.pk), algorithm="sha256").digest()
        subject.sharing_number = int.from_bytes(digest) % 10**6
    apps.get_model("imaging", "Subject").objects.bulk_update(subjects, ["sharing_number"], 500)


def trace_earlier_erasures(apps, schema_editor):
    entries = apps.get_model("accounts", "AuditEntry").objects.exclude(project=None)
    for entry in entries.filter(action="Erased a subject for good"):
        apps.get_model("imaging", "ErasureTrace").objects.create(
            project_id=entry.project_id,
            digest=code_digest(entry.detail.partition("; learned from by: ")[0]),
            erased_at=entry.at,
        )


def drop_empty_visits(apps, schema_editor):
    used = apps.get_model("imaging", "Image").objects.values("batch")
    apps.get_model("imaging", "Batch").objects.exclude(pk__in=used).delete()


class Migration(migrations.Migration):
    dependencies = [("imaging", "0004_mending")]
    operations = [
        migrations.RunPython(step, migrations.RunPython.noop)
        for step in (keep_sharing_numbers, trace_earlier_erasures, drop_empty_visits)
    ]
