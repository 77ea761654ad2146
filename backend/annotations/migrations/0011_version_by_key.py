from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("annotations", "0010_points_uncompressed"),
        ("imaging", "0008_staged_imports"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.AddIndex(
            model_name="version",
            index=models.Index(fields=["image", "key"], name="version_by_key"),
        ),
    ]
