from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("library", "0002_sums"), ("runs", "0002_sums_and_names")]

    operations = [
        migrations.AddField(
            model_name="run",
            name="telemetry",
            field=models.ForeignKey(
                null=True, on_delete=models.PROTECT, related_name="+", to="library.version"
            ),
        ),
    ]
