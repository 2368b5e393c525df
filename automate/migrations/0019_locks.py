from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("automate", "0018_entries_by_path")]

    operations = [migrations.RenameModel("Turn", "Lock")]
