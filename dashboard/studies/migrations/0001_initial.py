import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import dashboard.records


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("accounts", "0001_initial"),
        ("runs", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Study",
            fields=[
                ("deleted_at", models.DateTimeField(db_index=True, null=True)),
                ("name", models.CharField(max_length=200)),
                ("notes", models.TextField(blank=True)),
                ("token", models.CharField(blank=True, max_length=32, null=True, unique=True)),
                ("token_expires_at", models.DateTimeField(null=True)),
                (
                    "id",
                    models.CharField(
                        default=dashboard.records.new_id, max_length=12, primary_key=True, serialize=False
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("comparison", "Comparison"),
                            ("sweep", "Sweep"),
                            ("sizing", "Sizing search"),
                        ],
                        max_length=16,
                    ),
                ),
                ("axes", models.JSONField(default=list)),
                ("question", models.JSONField(default=dict)),
                ("searching", models.BooleanField(db_index=True, default=False)),
                ("cancelled", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "owner",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="accounts.project"
                    ),
                ),
            ],
            options={
                "ordering": ["-created_at"],
            },
        ),
        migrations.CreateModel(
            name="Point",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("position", models.PositiveIntegerField()),
                ("values", models.JSONField(default=dict)),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="points", to="runs.run"
                    ),
                ),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="points", to="studies.study"
                    ),
                ),
            ],
            options={
                "ordering": ["position"],
                "constraints": [
                    models.UniqueConstraint(fields=("study", "position"), name="one_point_a_position")
                ],
            },
        ),
    ]
