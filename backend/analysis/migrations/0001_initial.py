from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
    ]

    operations = [
        migrations.CreateModel(
            name='Measurement',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('key', models.CharField(max_length=64)),
                ('window_wkb', models.BinaryField()),
                ('metrics', models.JSONField()),
                ('overlays', models.JSONField()),
                ('windows', models.JSONField()),
                ('model_density', models.JSONField()),
                ('reflectivity', models.JSONField(blank=True, null=True)),
            ],
        ),
    ]
