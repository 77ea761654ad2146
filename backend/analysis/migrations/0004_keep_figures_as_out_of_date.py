from django.db import migrations


def keep_figures(apps, schema_editor):
    """Without a key, the dashboard shows them as out of date until they are computed again."""
    fields = ("project_id", "scores", "overlaps", "corrections", "reflectivity")
    for row in apps.get_model("iterations", "Figures").objects.values(*fields):
        apps.get_model("analysis", "DashboardFigures").objects.create(**row)
    jobs = apps.get_model("jobs", "Job").objects.filter(kind="figures")
    jobs.update(arguments={"checked_only": True})


class Migration(migrations.Migration):
    dependencies = [
        ("analysis", "0003_derived_figures"),
        ("iterations", "0001_initial"),
        ("jobs", "0001_initial"),
    ]
    operations = [migrations.RunPython(keep_figures)]
