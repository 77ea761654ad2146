from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("annotations", "0005_proposal_areas"),
    ]

    operations = [
        migrations.AddField(
            model_name="edit",
            name="set_aside",
            field=models.BooleanField(default=False),
        ),
    ]
