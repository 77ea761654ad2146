import django.db.models.deletion
import uuid
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Comment',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('text', models.TextField()),
                ('x', models.FloatField(blank=True, null=True)),
                ('y', models.FloatField(blank=True, null=True)),
            ],
            options={
                'ordering': ['pk'],
            },
        ),
        migrations.CreateModel(
            name='DraftBase',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('points', models.BinaryField()),
                ('kinds', models.JSONField()),
                ('outlines', models.JSONField()),
                ('ticked', models.JSONField()),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='Edit',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('revision', models.PositiveIntegerField()),
                ('key', models.CharField(max_length=64)),
                ('changes', models.JSONField()),
                ('seconds', models.FloatField()),
                ('created_at', models.DateTimeField(auto_now_add=True)),
            ],
            options={
                'ordering': ['revision'],
            },
        ),
        migrations.CreateModel(
            name='Proposal',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('points', models.BinaryField()),
                ('kinds', models.JSONField()),
                ('origin', models.CharField(choices=[('imported', 'imported'), ('classical', 'classical'), ('model', 'model')], max_length=10)),
                ('near_misses', models.BinaryField()),
                ('lineage', models.UUIDField(default=uuid.uuid4)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='Version',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('points', models.BinaryField()),
                ('kinds', models.JSONField()),
                ('number', models.PositiveIntegerField(default=1)),
                ('origin', models.CharField(choices=[('submitted', 'Submitted'), ('imported', 'Imported'), ('settled', 'Settled'), ('restored', 'Restored'), ('set_aside', 'Set Aside')], default='submitted', max_length=10)),
                ('grading_pass', models.CharField(choices=[('main', 'Main'), ('blind', 'Blind')], default='main', max_length=5)),
                ('lineage', models.UUIDField(default=uuid.uuid4)),
                ('key', models.CharField(blank=True, max_length=64)),
                ('point_count', models.PositiveIntegerField()),
                ('region', models.JSONField(default=dict)),
                ('added', models.PositiveIntegerField(default=0)),
                ('moved', models.PositiveIntegerField(default=0)),
                ('removed', models.PositiveIntegerField(default=0)),
                ('relabelled', models.PositiveIntegerField(default=0)),
                ('seconds_spent', models.FloatField(default=0)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('review', models.CharField(blank=True, choices=[('waiting', 'Waiting'), ('approved', 'Approved'), ('returned', 'Returned'), ('superseded', 'Superseded')], db_index=True, max_length=10)),
                ('reviewed_at', models.DateTimeField(blank=True, null=True)),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='Authorship',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('seconds_spent', models.FloatField(default=0)),
                ('corrections', models.PositiveIntegerField(default=0)),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='authorships', to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.CreateModel(
            name='Draft',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ('revision', models.PositiveIntegerField(default=0)),
                ('base_revision', models.PositiveIntegerField(default=0)),
                ('restart_revision', models.PositiveIntegerField(default=0)),
                ('clashes', models.JSONField(default=list)),
                ('grader', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
        ),
    ]
