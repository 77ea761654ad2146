import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('imaging', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='Pyramid',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('folder', models.CharField(max_length=60)),
                ('levels', models.PositiveSmallIntegerField()),
                ('sample_type', models.CharField(choices=[('uint8', 'uint8'), ('uint16', 'uint16'), ('float32', 'float32')], max_length=7)),
                ('lowest', models.FloatField()),
                ('highest', models.FloatField()),
                ('black', models.FloatField()),
                ('white', models.FloatField()),
                ('histogram', models.JSONField()),
                ('channel', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='pyramid', to='imaging.channel')),
            ],
        ),
    ]
