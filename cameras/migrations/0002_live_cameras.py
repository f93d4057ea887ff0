import django.core.validators
import django.db.models.deletion
import django.db.models.functions.datetime
from django.db import migrations, models

import cameras.models


class Migration(migrations.Migration):
    dependencies = [
        ("cameras", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Health",
            fields=[
                (
                    "camera",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="health",
                        serialize=False,
                        to="cameras.camera",
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("watching", "Watching"),
                            ("learning", "Learning"),
                            ("reduced_coverage", "Reduced Coverage"),
                            ("view_changed", "View Changed"),
                            ("frozen", "Frozen"),
                            ("dark", "Dark"),
                            ("blinded", "Blinded"),
                            ("offline", "Offline"),
                            ("unwatched", "Unwatched"),
                            ("disabled", "Disabled"),
                        ],
                        default="unwatched",
                        max_length=20,
                    ),
                ),
                ("cause", models.TextField(blank=True)),
                ("since", models.DateTimeField(db_default=django.db.models.functions.datetime.Now())),
                ("reported_at", models.DateTimeField(db_default=django.db.models.functions.datetime.Now())),
                ("frame_at", models.DateTimeField(help_text="When the last frame was analysed.", null=True)),
                ("rate_hz", models.FloatField(default=0, help_text="Frames analysed each second.")),
                (
                    "overloaded",
                    models.BooleanField(default=False, help_text="The worker skips frames to stay current."),
                ),
                ("view", models.PositiveIntegerField(null=True)),
                ("worker", models.CharField(blank=True, max_length=300)),
                ("detector", models.TextField(blank=True)),
                ("detector_notice", models.TextField(blank=True)),
                ("looked_at", models.DateTimeField(help_text="When someone last asked for its picture.", null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Likeness",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("event_key", models.CharField(max_length=100, unique=True)),
                ("pixels", models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name="Minute",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("at", models.DateTimeField(db_index=True, help_text="The minute's start.")),
                ("seen_s", models.FloatField(default=0, help_text="For how much of it the road was seen.")),
                ("vehicles", models.PositiveIntegerField(default=0)),
                ("pace", models.FloatField(help_text="Their mean speed, as a share of the usual speed.", null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Outage",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("frozen", "Frozen"),
                            ("dark", "Dark"),
                            ("blinded", "Blinded"),
                            ("offline", "Offline"),
                            ("unwatched", "Unwatched"),
                        ],
                        max_length=20,
                    ),
                ),
                ("cause", models.TextField()),
                ("started_at", models.DateTimeField()),
                ("ended_at", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Picture",
            fields=[
                (
                    "camera",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="picture",
                        serialize=False,
                        to="cameras.camera",
                    ),
                ),
                ("jpeg", models.BinaryField()),
                (
                    "width_px",
                    models.PositiveIntegerField(help_text="Of the source, in which boxes and zones are measured."),
                ),
                ("height_px", models.PositiveIntegerField()),
                ("taken_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="Retention",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "days",
                    models.PositiveIntegerField(
                        default=30,
                        help_text="Events and uploads.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(36500),
                        ],
                    ),
                ),
                (
                    "confirmed_days",
                    models.PositiveIntegerField(
                        default=365,
                        help_text="Events that an operator confirmed.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(36500),
                        ],
                    ),
                ),
                (
                    "track_hours",
                    models.PositiveIntegerField(
                        default=24,
                        help_text="Live tracks.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(8760),
                        ],
                    ),
                ),
                (
                    "history_days",
                    models.PositiveIntegerField(
                        default=400,
                        help_text="Outages and minute statistics.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(36500),
                        ],
                    ),
                ),
                (
                    "media_gb",
                    models.FloatField(
                        default=200,
                        help_text="Past this, the oldest evidence and uploads go early.",
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1000000000.0),
                        ],
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="SavedScene",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "contraflow",
                    models.BooleanField(default=False, help_text="It stands in for the usual one for a set time."),
                ),
                ("data", models.BinaryField()),
                ("view", models.PositiveIntegerField(default=1)),
                ("arrows", models.JSONField(default=list, help_text="The learned road of `view`, for drawing.")),
                ("saved_at", models.DateTimeField(auto_now=True)),
            ],
        ),
        migrations.CreateModel(
            name="TrackBatch",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("started_at", models.DateTimeField(help_text="Second 0 of the trails.")),
                ("ended_at", models.DateTimeField(db_index=True)),
                ("data", models.BinaryField(help_text="Packed by cameras.trails.")),
            ],
        ),
        migrations.RemoveConstraint(
            model_name="camera",
            name="camera_names_differ",
        ),
        migrations.AddField(
            model_name="camera",
            name="contraflow",
            field=models.CharField(
                blank=True,
                choices=[
                    ("relearn", "Learn afresh"),
                    ("towards", "Reverse towards"),
                    ("away", "Reverse away"),
                    ("leftwards", "Reverse leftwards"),
                    ("rightwards", "Reverse rightwards"),
                ],
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="camera",
            name="contraflow_until",
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="camera",
            name="credentials",
            field=models.TextField(blank=True, editable=False, help_text="Encrypted by cameras.credentials."),
        ),
        migrations.AddField(
            model_name="camera",
            name="enabled",
            field=models.BooleanField(default=True),
        ),
        migrations.AddField(
            model_name="camera",
            name="group",
            field=models.CharField(blank=True, db_index=True, max_length=100),
        ),
        migrations.AddField(
            model_name="camera",
            name="kilometre_post",
            field=models.FloatField(
                blank=True,
                null=True,
                validators=[
                    django.core.validators.MinValueValidator(-100000),
                    django.core.validators.MaxValueValidator(100000),
                ],
            ),
        ),
        migrations.AddField(
            model_name="camera",
            name="latitude",
            field=models.FloatField(
                blank=True,
                help_text="WGS 84 degrees.",
                null=True,
                validators=[
                    django.core.validators.MinValueValidator(-90),
                    django.core.validators.MaxValueValidator(90),
                ],
            ),
        ),
        migrations.AddField(
            model_name="camera",
            name="longitude",
            field=models.FloatField(
                blank=True,
                help_text="WGS 84 degrees.",
                null=True,
                validators=[
                    django.core.validators.MinValueValidator(-180),
                    django.core.validators.MaxValueValidator(180),
                ],
            ),
        ),
        migrations.AddField(
            model_name="camera",
            name="revision",
            field=models.PositiveIntegerField(
                default=0, editable=False, help_text="Rises when its watcher must restart."
            ),
        ),
        migrations.AddField(
            model_name="camera",
            name="road",
            field=models.CharField(blank=True, max_length=100),
        ),
        migrations.AddField(
            model_name="camera",
            name="sensitivity",
            field=models.JSONField(blank=True, default=dict, validators=[cameras.models.validate_sensitivity]),
        ),
        migrations.AddField(
            model_name="camera",
            name="time_zone",
            field=models.CharField(default="UTC", max_length=64, validators=[cameras.models.validate_time_zone]),
        ),
        migrations.AddField(
            model_name="camera",
            name="url",
            field=models.CharField(
                blank=True, help_text="The stream's address, with its secrets taken out.", max_length=2000
            ),
        ),
        migrations.AddField(
            model_name="camera",
            name="verify_tls",
            field=models.BooleanField(default=True, help_text="Turn off for a camera with a self-signed certificate."),
        ),
        migrations.AddField(
            model_name="clip",
            name="hold_reference",
            field=models.CharField(blank=True, help_text="The case for which it is kept for ever.", max_length=200),
        ),
        migrations.AddField(
            model_name="clip",
            name="recorded_at",
            field=models.DateTimeField(blank=True, help_text="When its first frame was filmed, if known.", null=True),
        ),
        migrations.AlterField(
            model_name="camera",
            name="name",
            field=models.CharField(max_length=200, unique=True),
        ),
        migrations.AlterField(
            model_name="clip",
            name="state",
            field=models.CharField(
                choices=[
                    ("queued", "Queued"),
                    ("analysing", "Analysing"),
                    ("analysed", "Analysed"),
                    ("failed", "Failed"),
                    ("cancelled", "Cancelled"),
                ],
                default="queued",
                max_length=10,
            ),
        ),
        migrations.AddConstraint(
            model_name="camera",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("latitude", None), ("longitude", None)),
                    models.Q(("latitude__isnull", False), ("longitude__isnull", False)),
                    _connector="OR",
                ),
                name="coordinates_come_in_pairs",
                violation_error_message="Give both latitude and longitude, or neither.",
            ),
        ),
        migrations.AddField(
            model_name="likeness",
            name="camera",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="likenesses", to="cameras.camera"
            ),
        ),
        migrations.AddField(
            model_name="minute",
            name="camera",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="minutes", to="cameras.camera"
            ),
        ),
        migrations.AddField(
            model_name="outage",
            name="camera",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="outages", to="cameras.camera"
            ),
        ),
        migrations.AddConstraint(
            model_name="retention",
            constraint=models.CheckConstraint(condition=models.Q(("id", 1)), name="one_retention_policy"),
        ),
        migrations.AddField(
            model_name="savedscene",
            name="camera",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="scenes", to="cameras.camera"
            ),
        ),
        migrations.AddField(
            model_name="trackbatch",
            name="camera",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="track_batches", to="cameras.camera"
            ),
        ),
        migrations.AddConstraint(
            model_name="minute",
            constraint=models.UniqueConstraint(fields=("camera", "at"), name="one_row_for_a_minute"),
        ),
        migrations.AddIndex(
            model_name="outage",
            index=models.Index(fields=["camera", "-started_at"], name="outages_newest_first"),
        ),
        migrations.AddConstraint(
            model_name="outage",
            constraint=models.UniqueConstraint(
                condition=models.Q(("ended_at", None)), fields=("camera",), name="one_open_outage"
            ),
        ),
        migrations.AddConstraint(
            model_name="savedscene",
            constraint=models.UniqueConstraint(fields=("camera", "contraflow"), name="one_scene_of_a_kind"),
        ),
    ]
