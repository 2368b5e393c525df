import uuid

import django.contrib.auth.validators
import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import automate.models.fields
import automate.models.workflows


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="User",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("password", models.CharField(max_length=128, verbose_name="password")),
                ("last_login", models.DateTimeField(blank=True, null=True, verbose_name="last login")),
                (
                    "username",
                    models.CharField(
                        max_length=150,
                        unique=True,
                        validators=[django.contrib.auth.validators.UnicodeUsernameValidator()],
                    ),
                ),
                ("email", models.EmailField(blank=True, max_length=254)),
                (
                    "role",
                    models.CharField(
                        choices=[("owner", "Owner"), ("editor", "Editor"), ("viewer", "Viewer")],
                        default="viewer",
                        max_length=10,
                    ),
                ),
                ("is_active", models.BooleanField(default=True, verbose_name="active")),
                ("date_joined", models.DateTimeField(auto_now_add=True)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="AlertMail",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("connection", models.CharField(help_text="The name of an email connection.", max_length=200)),
                ("recipients", models.CharField(max_length=1000)),
                (
                    "told",
                    automate.models.fields.JsonText(
                        default=list, help_text="The keys of the present alerts that have been sent."
                    ),
                ),
                (
                    "paused_until",
                    models.DateTimeField(help_text="While one cluster sends, and after a failure.", null=True),
                ),
                ("error", models.TextField(blank=True)),
            ],
        ),
        migrations.CreateModel(
            name="AuditEntry",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("at", models.DateTimeField(auto_now_add=True)),
                ("actor", models.TextField()),
                ("action", models.CharField(help_text="A verb in the past tense.", max_length=40)),
                (
                    "kind",
                    models.CharField(
                        blank=True, help_text="Of the subject, such as workflow or connection.", max_length=40
                    ),
                ),
                ("subject", models.TextField()),
                ("detail", models.TextField(blank=True)),
            ],
            options={
                "verbose_name_plural": "audit entries",
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="Batch",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("group", automate.models.fields.JsonText(null=True)),
                ("group_digest", models.CharField(max_length=32)),
                ("count", models.PositiveIntegerField(default=0)),
                ("size", models.PositiveIntegerField(default=0, help_text="Of its records, in bytes.")),
                (
                    "totals",
                    automate.models.fields.JsonText(
                        default=dict, help_text="The running sum, least, most and count of each numeric field."
                    ),
                ),
                (
                    "arrivals",
                    automate.models.fields.JsonText(
                        default=dict, help_text="How many records came in each quarter of an hour."
                    ),
                ),
                ("note", models.TextField(blank=True, help_text="Why its release condition could not be read.")),
                ("opened_at", models.DateTimeField()),
                ("due_at", models.DateTimeField(null=True)),
                ("released_at", models.DateTimeField(db_index=True, null=True)),
                (
                    "reason",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("count", "Reached its count"),
                            ("max_wait", "Waited long enough"),
                            ("cron", "On schedule"),
                            ("when", "Condition met"),
                            ("manual", "By hand"),
                            ("limit", "Size limit"),
                            ("changed", "Settings changed"),
                        ],
                        help_text="Why it was, or will be, released.",
                        max_length=10,
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "batches",
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="Connection",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=200, unique=True)),
                ("connector", models.CharField(max_length=200)),
                ("sealed", models.TextField(editable=False)),
                ("sealed_token", models.TextField(default="", editable=False)),
                ("token_number", models.PositiveIntegerField(default=0, editable=False)),
                ("renewing_until", models.DateTimeField(editable=False, null=True)),
                (
                    "broken_at",
                    models.DateTimeField(editable=False, help_text="Since when the provider turns it away.", null=True),
                ),
                ("problem", models.TextField(default="", editable=False)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("updated_at", models.DateTimeField(auto_now=True)),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("waiting", "Waiting"),
                            ("succeeded", "Succeeded"),
                            ("failed", "Failed"),
                            ("filtered", "Filtered"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="queued",
                        max_length=10,
                    ),
                ),
                (
                    "mode",
                    models.CharField(
                        choices=[("live", "Live"), ("simulate", "Simulated"), ("test", "Step test")],
                        default="live",
                        max_length=10,
                    ),
                ),
                ("source", models.CharField(help_text="What started it, such as webhook or manual.", max_length=20)),
                (
                    "error",
                    automate.models.fields.JsonText(
                        help_text="The step, kind and message of its first failure.", null=True
                    ),
                ),
                ("event_bytes", models.PositiveIntegerField(default=0)),
                ("created_at", models.DateTimeField()),
                ("started_at", models.DateTimeField(null=True)),
                ("finished_at", models.DateTimeField(null=True)),
                (
                    "wake_at",
                    models.DateTimeField(
                        help_text="When a runner should claim it. Empty while one owns it.", null=True
                    ),
                ),
                (
                    "revision",
                    models.PositiveIntegerField(default=0, help_text="Raised by every commit, for live pages."),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="ImportedConnector",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=60, unique=True)),
                ("blueprint", models.TextField(editable=False)),
                ("digest", models.CharField(editable=False, max_length=64)),
                ("updated_at", models.DateTimeField(auto_now=True)),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Installation",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("served_url", models.CharField(default="http://127.0.0.1:8000", editable=False, max_length=300)),
                (
                    "private_targets",
                    automate.models.fields.JsonText(
                        blank=True, default=list, help_text="Private hosts and networks that steps may call."
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Lease",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("host", models.CharField(max_length=255)),
                ("pid", models.PositiveIntegerField()),
                (
                    "foreground",
                    models.BooleanField(default=False, help_text="Runs one run for a person who is waiting for it."),
                ),
                ("started_at", models.DateTimeField(auto_now_add=True)),
                ("renewed_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="LoginAttempt",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("username", models.CharField(db_index=True, max_length=150)),
                (
                    "source",
                    models.CharField(
                        help_text="A network address, or a browser that has signed in before.", max_length=100
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True, db_index=True)),
            ],
        ),
        migrations.CreateModel(
            name="Table",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=200, unique=True)),
                (
                    "columns",
                    automate.models.fields.JsonText(
                        blank=True, default=list, help_text="Every column its rows have had, in order of appearance."
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Workflow",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("slug", models.SlugField(max_length=100, unique=True)),
                ("name", models.CharField(max_length=200)),
                ("timezone", models.CharField(default="UTC", max_length=100)),
                ("concurrency", models.PositiveIntegerField(blank=True, null=True)),
                ("keep_history", automate.models.fields.JsonText(blank=True, null=True)),
                ("trigger", automate.models.fields.JsonText()),
                ("next_number", models.PositiveIntegerField(default=1, editable=False)),
                (
                    "revision",
                    models.PositiveIntegerField(
                        default=0, editable=False, help_text="Raised by every edit of the draft."
                    ),
                ),
                ("active", models.BooleanField(default=False, editable=False)),
                (
                    "archived",
                    models.BooleanField(default=False, editable=False, help_text="Off, hidden and unchangeable."),
                ),
                (
                    "webhook_token",
                    models.CharField(
                        default=automate.models.workflows.new_webhook_token, editable=False, max_length=64, unique=True
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("updated_at", models.DateTimeField(auto_now=True)),
            ],
            options={
                "ordering": ["name", "slug"],
            },
        ),
        migrations.CreateModel(
            name="Version",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.PositiveIntegerField(null=True)),
                ("slug", models.SlugField(db_index=False, max_length=100)),
                ("name", models.CharField(max_length=200)),
                ("concurrency", models.PositiveIntegerField(null=True)),
                ("digest", models.CharField(db_index=True, max_length=64)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("trigger", automate.models.fields.JsonText()),
                ("content", automate.models.fields.JsonText()),
                (
                    "published_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ApiToken",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(blank=True, max_length=100)),
                ("digest", models.CharField(editable=False, max_length=64, unique=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "user",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tokens",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "verbose_name": "API token",
            },
        ),
        migrations.CreateModel(
            name="BatchRecord",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("payload", models.TextField(help_text="As JSON.")),
                ("arrived_at", models.DateTimeField()),
                (
                    "batch",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="records", to="automate.batch"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="BulkJob",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "action",
                    models.CharField(
                        choices=[
                            ("retry", "Retry"),
                            ("retry-newest", "Retry on the newest version"),
                            ("run-again", "Run again"),
                            ("cancel", "Cancel"),
                        ],
                        max_length=20,
                    ),
                ),
                ("query", models.TextField(help_text="The run list's filters.")),
                ("total", models.PositiveIntegerField()),
                ("done", models.PositiveIntegerField(default=0)),
                ("left_out", models.PositiveIntegerField(default=0)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("finished_at", models.DateTimeField(null=True)),
                (
                    "started_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="BulkPart",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("run_ids", automate.models.fields.JsonText()),
                (
                    "job",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="parts", to="automate.bulkjob"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="CustomAction",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=100, unique=True)),
                ("description", models.CharField(blank=True, max_length=200)),
                ("step", automate.models.fields.JsonText()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "created_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Event",
            fields=[
                (
                    "run",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="event",
                        serialize=False,
                        to="automate.run",
                    ),
                ),
                ("payload", automate.models.fields.JsonText(null=True)),
                (
                    "context",
                    automate.models.fields.JsonText(
                        help_text="More names for expressions (`scope`) and outputs to simulate (`samples`).", null=True
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="batch",
            name="run",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="automate.run",
            ),
        ),
        migrations.CreateModel(
            name="Invitation",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("digest", models.CharField(editable=False, max_length=64, unique=True)),
                (
                    "role",
                    models.CharField(
                        choices=[("owner", "Owner"), ("editor", "Editor"), ("viewer", "Viewer")], max_length=10
                    ),
                ),
                ("note", models.CharField(blank=True, help_text="Who it is for.", max_length=100)),
                ("expires_at", models.DateTimeField()),
                (
                    "invited_by",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="invitations",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.AddField(
            model_name="run",
            name="owner",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                to="automate.lease",
            ),
        ),
        migrations.CreateModel(
            name="LeftOut",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("run_id", models.BigIntegerField()),
                ("reason", models.TextField()),
                (
                    "job",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="omissions", to="automate.bulkjob"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="SavedFile",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("name", models.CharField(max_length=255)),
                ("content_type", models.CharField(max_length=255)),
                ("size", models.PositiveIntegerField()),
                (
                    "sealed",
                    models.BooleanField(
                        default=False, help_text="Part of a discarded output: encrypted, until the run ends."
                    ),
                ),
                ("content", models.BinaryField()),
                (
                    "run",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="files", to="automate.run"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="SearchBlock",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("first_id", models.BigIntegerField()),
                ("last_id", models.BigIntegerField()),
                ("run_ids", automate.models.fields.JsonText()),
                (
                    "shared",
                    automate.models.fields.JsonText(
                        help_text="For each frequent piece of text, which runs have it, as bits in hexadecimal."
                    ),
                ),
                ("rest", models.TextField(help_text="A line for each run, with its other pieces.")),
            ],
            options={
                "indexes": [models.Index(fields=["first_id", "last_id"], name="blocks_in_order")],
            },
        ),
        migrations.CreateModel(
            name="Row",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("values", automate.models.fields.JsonText()),
                (
                    "added_by",
                    models.CharField(
                        editable=False,
                        help_text="Keeps a repeated call from adding it twice.",
                        max_length=100,
                        null=True,
                        unique=True,
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "table",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="rows", to="automate.table"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.AddField(
            model_name="run",
            name="workflow",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="runs",
                to="automate.workflow",
            ),
        ),
        migrations.CreateModel(
            name="Refusal",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("status", models.PositiveSmallIntegerField()),
                ("reason", models.TextField()),
                ("at", models.DateTimeField(auto_now_add=True)),
                (
                    "workflow",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="refusals", to="automate.workflow"
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="HeldItem",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("payload", models.TextField(help_text="As JSON.")),
                (
                    "workflow",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="held_items", to="automate.workflow"
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Cause",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("step", models.CharField(max_length=100)),
                ("kind", models.CharField(max_length=40)),
                ("status", models.PositiveIntegerField(help_text="The HTTP status, or 0.")),
                ("connection", models.CharField(blank=True, max_length=200)),
                (
                    "dismissed_at",
                    models.DateTimeField(help_text="Failures until then need no more attention.", null=True),
                ),
                ("announced_at", models.DateTimeField(null=True)),
                (
                    "workflow",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="causes",
                        to="automate.workflow",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="BatchReport",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("recipients", models.CharField(max_length=1000)),
                ("connection", models.CharField(help_text="The name of an email connection.", max_length=200)),
                ("cron", models.CharField(max_length=200)),
                ("timezone", models.CharField(default="UTC", max_length=100)),
                ("covered_until", models.DateTimeField(help_text="Where the next report's period begins.")),
                ("due_at", models.DateTimeField()),
                ("error", models.TextField(blank=True)),
                (
                    "workflow",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="batch_reports",
                        to="automate.workflow",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.AddField(
            model_name="batch",
            name="workflow",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="batches", to="automate.workflow"
            ),
        ),
        migrations.AddField(
            model_name="workflow",
            name="published",
            field=models.ForeignKey(
                editable=False,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="automate.version",
            ),
        ),
        migrations.AddField(
            model_name="version",
            name="workflow",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="versions",
                to="automate.workflow",
            ),
        ),
        migrations.AddField(
            model_name="run",
            name="version",
            field=models.ForeignKey(
                db_constraint=False,
                db_index=False,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="runs",
                to="automate.version",
            ),
        ),
        migrations.CreateModel(
            name="Failure",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("at", models.DateTimeField()),
                ("message", automate.models.fields.JsonText()),
                (
                    "cause",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="failures",
                        to="automate.cause",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="failures",
                        to="automate.run",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["cause", "at", "run"], name="failures_by_cause")],
                "constraints": [models.UniqueConstraint(fields=("run", "cause"), name="one_failure_per_cause")],
            },
        ),
        migrations.CreateModel(
            name="LedgerEntry",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(max_length=100)),
                (
                    "item",
                    models.IntegerField(db_default=-1, help_text="The index in a loop, or -1 for the whole step."),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("waiting", "Waiting"),
                            ("succeeded", "Succeeded"),
                            ("failed", "Failed"),
                            ("skipped", "Skipped"),
                            ("simulated", "Simulated"),
                            ("cancelled", "Cancelled"),
                        ],
                        max_length=10,
                    ),
                ),
                ("attempts", models.PositiveIntegerField(default=0)),
                ("started_at", models.DateTimeField(null=True)),
                ("finished_at", models.DateTimeField(null=True)),
                ("wake_at", models.DateTimeField(help_text="When a delay ends or the next attempt is due.", null=True)),
                (
                    "reason",
                    models.TextField(db_default="", help_text="Why it was skipped, or that it needs an approval."),
                ),
                ("error", automate.models.fields.JsonText(null=True)),
                ("history", automate.models.fields.JsonText(help_text="Its earlier attempts.", null=True)),
                ("file", automate.models.fields.JsonText(help_text="The file its output was saved to.", null=True)),
                ("input", automate.models.fields.JsonText(null=True)),
                ("output", automate.models.fields.JsonText(null=True)),
                (
                    "sealed",
                    models.TextField(
                        db_default="", editable=False, help_text="Discarded data, encrypted, until the run ends."
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="entries",
                        to="automate.run",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "ledger entries",
                "indexes": [
                    models.Index(
                        condition=models.Q(("reason", "It needs a person's approval."), ("status", "waiting")),
                        fields=["id"],
                        name="waiting_approvals",
                    )
                ],
                "constraints": [models.UniqueConstraint(fields=("run", "key", "item"), name="one_entry_per_step")],
            },
        ),
        migrations.CreateModel(
            name="Cell",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("digest", models.BigIntegerField()),
                (
                    "row",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="cells", to="automate.row"
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["digest", "row"], name="rows_by_cell")],
            },
        ),
        migrations.CreateModel(
            name="Signal",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("kind", models.CharField(choices=[("cancel", "Cancel"), ("resume", "Resume")], max_length=10)),
                ("key", models.CharField(blank=True, help_text="The waiting step to resume.", max_length=100)),
                ("output", automate.models.fields.JsonText(null=True)),
                (
                    "run",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="signals",
                        to="automate.run",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("run", "kind", "key"), name="one_signal_per_step")],
            },
        ),
        migrations.CreateModel(
            name="TriggerState",
            fields=[
                (
                    "workflow",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="trigger_state",
                        serialize=False,
                        to="automate.workflow",
                    ),
                ),
                (
                    "epoch",
                    models.PositiveIntegerField(
                        default=0, help_text="Raised by activation. A poll from before cannot commit."
                    ),
                ),
                (
                    "source",
                    models.CharField(
                        blank=True, help_text="Identifies the polled source, or the timetable.", max_length=64
                    ),
                ),
                ("cursor", automate.models.fields.JsonText(blank=True, default=dict)),
                ("poll_at", models.DateTimeField(help_text="Since when a poll has been due.", null=True)),
                ("retry_at", models.DateTimeField(help_text="A failing source is left alone until then.", null=True)),
                ("failures", models.PositiveIntegerField(default=0)),
                ("error", models.TextField(blank=True)),
                ("checked_at", models.DateTimeField(null=True)),
                ("found", models.PositiveIntegerField(default=0, help_text="Items that the last check read.")),
                ("new", models.PositiveIntegerField(default=0, help_text="Those of them that were new.")),
                ("fire_at", models.DateTimeField(help_text="A schedule's next time.", null=True)),
                ("fired_at", models.DateTimeField(help_text="The time that it last ran for.", null=True)),
                (
                    "listen_until",
                    models.DateTimeField(help_text="Until then, the next delivery becomes the sample.", null=True),
                ),
            ],
            options={
                "indexes": [
                    models.Index(condition=models.Q(("poll_at__isnull", False)), fields=["poll_at"], name="due_polls"),
                    models.Index(
                        condition=models.Q(("fire_at__isnull", False)), fields=["fire_at"], name="due_schedules"
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Tally",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("hour", models.DateTimeField()),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("waiting", "Waiting"),
                            ("succeeded", "Succeeded"),
                            ("failed", "Failed"),
                            ("filtered", "Filtered"),
                            ("cancelled", "Cancelled"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "mode",
                    models.CharField(
                        choices=[("live", "Live"), ("simulate", "Simulated"), ("test", "Step test")], max_length=10
                    ),
                ),
                (
                    "writer",
                    models.IntegerField(
                        default=0, help_text="Each PostgreSQL session has its own rows, so that none waits."
                    ),
                ),
                ("runs", models.BigIntegerField()),
                ("milliseconds", models.BigIntegerField(help_text="From their start to their end, in all.")),
                ("first_id", models.BigIntegerField(help_text="None of them has a lower id.")),
                ("last_id", models.BigIntegerField(help_text="None of them has a higher id.")),
                (
                    "workflow",
                    models.ForeignKey(
                        db_constraint=False,
                        help_text="Or 0.",
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="automate.workflow",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "tallies",
                "constraints": [
                    models.UniqueConstraint(
                        fields=("hour", "workflow", "status", "mode", "writer"), name="one_tally_per_hour"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Step",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.SlugField(db_index=False, max_length=100)),
                ("type", models.CharField(default="action", max_length=10)),
                ("connector", models.CharField(blank=True, max_length=200)),
                ("action", models.CharField(blank=True, max_length=200)),
                ("connection", models.CharField(blank=True, max_length=200)),
                ("depends_on", automate.models.fields.JsonText(blank=True, default=list)),
                ("join", models.CharField(default="all", max_length=3)),
                ("for_each", automate.models.fields.JsonText(blank=True, null=True)),
                ("parallel", models.PositiveIntegerField(blank=True, null=True)),
                ("config", automate.models.fields.JsonText(blank=True, default=dict)),
                ("settings", automate.models.fields.JsonText(blank=True, default=dict)),
                ("number", models.PositiveIntegerField()),
                ("position", models.IntegerField()),
                ("at", automate.models.fields.JsonText(blank=True, null=True)),
                (
                    "sample",
                    automate.models.fields.JsonText(blank=True, help_text="The output of its last test.", null=True),
                ),
                ("sampled_at", models.DateTimeField(blank=True, editable=False, null=True)),
                (
                    "workflow",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="steps",
                        to="automate.workflow",
                    ),
                ),
            ],
            options={
                "ordering": ["number"],
                "constraints": [models.UniqueConstraint(fields=("workflow", "key"), name="one_step_per_key")],
            },
        ),
        migrations.CreateModel(
            name="SeenKey",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("digest", models.CharField(max_length=32)),
                (
                    "run_id",
                    models.BigIntegerField(
                        help_text="The run whose result a repeated delivery is answered with.", null=True
                    ),
                ),
                (
                    "workflow",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="seen_keys",
                        to="automate.workflow",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("workflow", "digest"), name="one_run_per_key")],
            },
        ),
        migrations.CreateModel(
            name="Change",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("revision", models.PositiveIntegerField(help_text="The draft's revision after it.")),
                (
                    "token",
                    models.CharField(
                        blank=True, help_text="Chosen by the editor, so that a resend is harmless.", max_length=64
                    ),
                ),
                ("tab", models.CharField(blank=True, max_length=64)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("touched", models.TextField(help_text="The names of what it changed, a line each.")),
                ("patch", automate.models.fields.JsonText()),
                (
                    "workflow",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="changes",
                        to="automate.workflow",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["workflow", "revision"], name="changes_by_revision"),
                    models.Index(fields=["workflow", "token"], name="changes_by_token"),
                ],
            },
        ),
        migrations.AddConstraint(
            model_name="cause",
            constraint=models.UniqueConstraint(
                fields=("workflow", "step", "kind", "status", "connection"), name="one_per_cause"
            ),
        ),
        migrations.AddIndex(
            model_name="batch",
            index=models.Index(condition=models.Q(("due_at__isnull", False)), fields=["due_at"], name="due_batches"),
        ),
        migrations.AddConstraint(
            model_name="batch",
            constraint=models.UniqueConstraint(
                condition=models.Q(("released_at", None)),
                fields=("workflow", "group_digest"),
                name="one_open_batch_per_group",
            ),
        ),
        migrations.AddConstraint(
            model_name="version",
            constraint=models.UniqueConstraint(fields=("workflow", "number"), name="one_version_per_number"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(condition=models.Q(("mode__gt", "live")), fields=["mode", "id"], name="trial_runs"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(("wake_at__isnull", False)), fields=["workflow", "wake_at", "id"], name="due_runs"
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(("owner__isnull", False)), fields=["workflow", "owner"], name="owned_runs"
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["status", "id"], name="runs_by_status"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["workflow", "id"], name="runs_by_workflow"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["workflow", "status", "id"], name="runs_by_workflow_and_status"),
        ),
    ]
