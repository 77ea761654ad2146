import backend.imaging.models
import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('accounts', '0001_initial'),
        ('annotations', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='Batch',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('label', models.CharField(blank=True, max_length=100)),
                ('date', models.DateField(blank=True, null=True)),
            ],
        ),
        migrations.CreateModel(
            name='Image',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=255)),
                ('masked_name', models.CharField(default=backend.imaging.models.new_masked_name, max_length=10)),
                ('width', models.PositiveIntegerField()),
                ('height', models.PositiveIntegerField()),
                ('channel_set', models.CharField(max_length=40)),
                ('eye', models.CharField(blank=True, choices=[('OD', 'Right'), ('OS', 'Left')], max_length=2)),
                ('axial_length_mm', models.FloatField(blank=True, null=True)),
                ('um_per_px', models.FloatField(blank=True, null=True)),
                ('position_unit', models.CharField(blank=True, choices=[('deg', 'degrees'), ('um', 'µm')], max_length=3)),
                ('position_temporal', models.FloatField(blank=True, null=True)),
                ('position_superior', models.FloatField(blank=True, null=True)),
                ('position_distance', models.FloatField(blank=True, null=True)),
                ('eccentricity_deg', models.FloatField(blank=True, null=True)),
                ('location', models.CharField(blank=True, max_length=100)),
                ('fovea_x_px', models.FloatField(blank=True, null=True)),
                ('fovea_y_px', models.FloatField(blank=True, null=True)),
                ('temporal_direction_deg', models.FloatField(blank=True, null=True)),
                ('status', models.CharField(choices=[('unlabelled', 'Unlabelled'), ('queued', 'Queued'), ('in_review', 'In Review'), ('returned', 'Returned'), ('checked', 'Checked'), ('skipped', 'Skipped')], default='unlabelled', max_length=10)),
                ('skip_reason', models.CharField(blank=True, max_length=500)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('deleted_at', models.DateTimeField(blank=True, null=True)),
                ('batch', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='images', to='imaging.batch')),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='images', to='accounts.project')),
                ('reference', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='annotations.version')),
            ],
        ),
        migrations.CreateModel(
            name='Channel',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('modality', models.CharField(choices=[('confocal', 'confocal'), ('split', 'split'), ('dark-field', 'dark-field')], max_length=10)),
                ('original', models.FileField(max_length=255, upload_to='')),
                ('original_name', models.CharField(max_length=255)),
                ('page', models.PositiveIntegerField(default=0)),
                ('sha256', models.CharField(db_index=True, max_length=64)),
                ('image', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='channels', to='imaging.image')),
            ],
        ),
        migrations.CreateModel(
            name='Subject',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('code', models.CharField(max_length=100)),
                ('split', models.CharField(choices=[('train', 'Train'), ('test', 'Test')], max_length=5)),
                ('group', models.CharField(blank=True, max_length=100)),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='subjects', to='accounts.project')),
            ],
        ),
        migrations.AddField(
            model_name='batch',
            name='subject',
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='batches', to='imaging.subject'),
        ),
        migrations.AddIndex(
            model_name='image',
            index=models.Index(fields=['project', 'deleted_at', 'name'], name='imaging_ima_project_10d1c7_idx'),
        ),
        migrations.AddIndex(
            model_name='image',
            index=models.Index(fields=['project', 'deleted_at', 'masked_name'], name='imaging_ima_project_21f5d5_idx'),
        ),
        migrations.AddIndex(
            model_name='image',
            index=models.Index(fields=['project', 'deleted_at', 'status', 'name'], name='imaging_ima_project_37cf9f_idx'),
        ),
        migrations.AddIndex(
            model_name='image',
            index=models.Index(fields=['project', 'deleted_at', 'batch', 'status', 'reference', 'eccentricity_deg'], name='imaging_ima_project_27571f_idx'),
        ),
        migrations.AddConstraint(
            model_name='channel',
            constraint=models.UniqueConstraint(fields=('image', 'modality'), name='one_modality'),
        ),
        migrations.AddConstraint(
            model_name='subject',
            constraint=models.UniqueConstraint(fields=('project', 'code'), name='one_subject_code'),
        ),
        migrations.AddConstraint(
            model_name='batch',
            constraint=models.UniqueConstraint(fields=('subject', 'label'), name='one_visit_label'),
        ),
    ]
