from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("cameras", "0003_console"),
    ]

    operations = [
        migrations.AlterField(
            model_name="outage",
            name="state",
            field=models.CharField(
                choices=[
                    ("frozen", "Frozen"),
                    ("dark", "Dark"),
                    ("blinded", "Blinded"),
                    ("offline", "Offline"),
                    ("unwatched", "Unwatched"),
                    ("disabled", "Disabled"),
                ],
                max_length=20,
            ),
        ),
    ]
