"""The RPE starter and the classical detector, on images that they did not learn from.

python -m benchmarks.rpe
"""

from benchmarks.learning import shown
from benchmarks.markdown import print_table
from benchmarks.starters.rpe import UNSEEN, load_rpe, rpe_starter
from ml.detection.classical import ClassicalDetector
from ml.detection.starters import starter
from ml.points import Kind
from ml.samples import Modality

if __name__ == "__main__":
    classical, without = ClassicalDetector([Kind.RPE]), rpe_starter(UNSEEN)
    judges = {
        f"{part.title()} of two held-out subjects": (
            without,
            [one for one in load_rpe(part) if one.subject in UNSEEN],
        )
        for part in ("regions", "fields")
    }
    judges["The other instrument"] = starter(Modality.OCT), load_rpe("other-instrument")
    judges["Drusen"] = starter(Modality.OCT), load_rpe("drusen")
    print_table(
        ["Scored on", "Images", "Dice and count: starter", "classical"],
        (
            [name, len(images), shown(model, images), shown(classical, images)]
            for name, (model, images) in judges.items()
        ),
    )
