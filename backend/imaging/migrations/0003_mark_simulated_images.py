from django.db import migrations


def mark_images(apps, schema_editor):
    """0.1.0 marked whole projects. Of their images, these are named by the simulator, or by an
    export that replaced the codes and so left no way to tell."""
    images = apps.get_model("imaging", "Image").objects.filter(project__simulated=True)
    images.filter(name__regex=r"^(SIM_[0-9]+_simulated_|AN_[0-9]{6}_[0-9]{4})").update(simulated=True)


class Migration(migrations.Migration):
    dependencies = [("accounts", "0001_initial"), ("imaging", "0002_image_simulated")]
    operations = [migrations.RunPython(mark_images)]
