from django.db import migrations, models

HELP = "Made when long decimals were rounded, so it may stand for one with other digits."


class Migration(migrations.Migration):
    dependencies = [("automate", "0016_chains")]

    operations = [
        # True for the keys that exist, and false from then on.
        migrations.AddField("seenkey", "rounded", models.BooleanField(db_default=True, help_text=HELP)),
        migrations.AlterField("seenkey", "rounded", models.BooleanField(db_default=False, help_text=HELP)),
    ]
