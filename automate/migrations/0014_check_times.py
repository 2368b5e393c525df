from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("automate", "0013_rates"),
    ]

    operations = [
        migrations.RemoveField(model_name="triggerstate", name="retry_at"),
        migrations.AlterField(
            model_name="triggerstate",
            name="poll_at",
            field=models.DateTimeField(help_text="When the next check is due. Empty during one.", null=True),
        ),
        migrations.AddField(model_name="helditem", name="reason", field=models.TextField(db_default="")),
    ]
