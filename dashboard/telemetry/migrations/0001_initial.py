import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import dashboard.records


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("accounts", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="GpuType",
            fields=[
                ("deleted_at", models.DateTimeField(db_index=True, null=True)),
                (
                    "id",
                    models.CharField(
                        default=dashboard.records.new_id, max_length=12, primary_key=True, serialize=False
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                ("model", models.CharField(max_length=200)),
                ("memory_mb", models.FloatField(null=True)),
                ("idle_w", models.FloatField()),
                ("peak_w", models.FloatField()),
                ("base_c", models.FloatField(null=True)),
                ("c_per_w", models.FloatField(null=True)),
                ("lag_s", models.FloatField(null=True)),
                ("error_w", models.FloatField(null=True)),
                ("error_c", models.FloatField(null=True)),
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
    ]
