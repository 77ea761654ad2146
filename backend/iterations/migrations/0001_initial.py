import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('accounts', '0001_initial'),
        ('annotations', '0001_initial'),
        ('imaging', '0001_initial'),
        ('jobs', '0001_initial'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='CrossValidation',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('channel_set', models.CharField(max_length=40)),
                ('architecture', models.CharField(max_length=30)),
                ('preset', models.CharField(max_length=30)),
                ('options', models.JSONField(default=dict)),
                ('seed', models.PositiveIntegerField(default=0)),
                ('steps', models.PositiveIntegerField(blank=True, null=True)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('finished_at', models.DateTimeField(blank=True, null=True)),
                ('subjects', models.PositiveIntegerField()),
                ('table', models.JSONField(default=list)),
                ('job', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='jobs.job')),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='cross_validations', to='accounts.project')),
                ('started_by', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='Figures',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('fingerprint', models.CharField(max_length=64)),
                ('scores', models.JSONField(default=list)),
                ('overlaps', models.JSONField(default=list)),
                ('corrections', models.JSONField(default=list)),
                ('reflectivity', models.JSONField(default=list)),
                ('project', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='accounts.project')),
            ],
        ),
        migrations.CreateModel(
            name='ImageReflectivity',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('counts', models.JSONField(default=list)),
                ('means', models.JSONField(default=list)),
                ('non_reflecting_percent', models.FloatField(null=True)),
                ('dark_cones', models.PositiveIntegerField(null=True)),
                ('group_of', models.BinaryField(default=b'')),
                ('is_dark', models.BinaryField(default=b'')),
                ('version', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='reflectivity', to='annotations.version')),
            ],
        ),
        migrations.CreateModel(
            name='Iteration',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('channel_set', models.CharField(max_length=40)),
                ('architecture', models.CharField(max_length=30)),
                ('preset', models.CharField(max_length=30)),
                ('options', models.JSONField(default=dict)),
                ('seed', models.PositiveIntegerField(default=0)),
                ('steps', models.PositiveIntegerField(blank=True, null=True)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('finished_at', models.DateTimeField(blank=True, null=True)),
                ('number', models.PositiveIntegerField()),
                ('from_scratch', models.BooleanField(default=False)),
                ('strategy', models.CharField(max_length=20)),
                ('share_percent', models.FloatField()),
                ('labels_digest', models.CharField(max_length=64)),
                ('labelled_images', models.PositiveIntegerField()),
                ('selected_images', models.PositiveIntegerField(default=0)),
                ('losses', models.JSONField(default=list)),
                ('took_over', models.BooleanField(default=False)),
                ('verdict', models.TextField(blank=True)),
                ('job', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='jobs.job')),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='iterations', to='accounts.project')),
                ('started_by', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.CreateModel(
            name='Selection',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('reason', models.CharField(max_length=300)),
                ('image', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='imaging.image')),
                ('iteration', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='selections', to='iterations.iteration')),
            ],
        ),
        migrations.CreateModel(
            name='TrainedModel',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=200)),
                ('origin', models.CharField(choices=[('starter', 'Starter'), ('trained', 'Trained'), ('uploaded', 'Uploaded')], max_length=10)),
                ('file', models.FileField(max_length=255, upload_to='')),
                ('sha256', models.CharField(max_length=64)),
                ('card_json', models.JSONField()),
                ('ready', models.BooleanField(default=True)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='trained_models', to='accounts.project')),
            ],
        ),
        migrations.AddField(
            model_name='iteration',
            name='model',
            field=models.OneToOneField(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='iteration', to='iterations.trainedmodel'),
        ),
        migrations.AddField(
            model_name='iteration',
            name='parent',
            field=models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='iterations.trainedmodel'),
        ),
        migrations.CreateModel(
            name='ImageScore',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(max_length=4)),
                ('true_positives', models.PositiveIntegerField()),
                ('false_positives', models.PositiveIntegerField()),
                ('false_negatives', models.PositiveIntegerField()),
                ('mean_distance_px', models.FloatField(null=True)),
                ('f1', models.FloatField(null=True)),
                ('image', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='imaging.image')),
                ('version', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='annotations.version')),
                ('model', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='scores', to='iterations.trainedmodel')),
            ],
        ),
        migrations.CreateModel(
            name='CurrentModel',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('channel_set', models.CharField(max_length=40)),
                ('simulated_only', models.BooleanField(default=False)),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='current_models', to='accounts.project')),
                ('model', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='iterations.trainedmodel')),
            ],
        ),
        migrations.CreateModel(
            name='UsedVersion',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('use', models.CharField(choices=[('trained', 'Trained'), ('held_out', 'Held Out'), ('scored', 'Scored')], max_length=10)),
                ('iteration', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='used_versions', to='iterations.iteration')),
                ('version', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='uses', to='annotations.version')),
            ],
        ),
        migrations.CreateModel(
            name='StoredDetection',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('points', models.BinaryField()),
                ('near_misses', models.BinaryField()),
                ('learned', models.BooleanField()),
                ('image', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='detections', to='imaging.image')),
                ('model', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='detections', to='iterations.trainedmodel')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('model', 'image'), name='one_detection')],
            },
        ),
        migrations.AddConstraint(
            model_name='iteration',
            constraint=models.UniqueConstraint(fields=('project', 'number'), name='one_iteration_number'),
        ),
        migrations.AddConstraint(
            model_name='imagescore',
            constraint=models.UniqueConstraint(fields=('model', 'version', 'kind'), name='one_image_score'),
        ),
        migrations.AddConstraint(
            model_name='currentmodel',
            constraint=models.UniqueConstraint(fields=('project', 'channel_set'), name='one_current_model'),
        ),
    ]
