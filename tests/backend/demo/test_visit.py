from backend.demo.visit import start_visit
from backend.jobs.execution import run_here


def test_the_demos_visit_is_placed_round_its_fovea_with_the_stranger_loose(project, lead, seat):
    start_visit(project=project, lead=lead)
    for kind in ("demo-visit", "windows"):
        run_here(project.jobs.get(kind=kind).pk)
    (summary,) = seat(lead).get("montages")
    assert (summary["placed_tiles"], summary["loose_pieces"], summary["has_fovea"]) == (18, 1, True)
    meridians = [tile["meridian"] for tile in seat(lead).get(f"montages/{summary['id']}")["tiles"]]
    assert meridians.count("") == 1
    assert {"temporal", "nasal", "superior", "inferior"} < {*meridians}
    assert project.images.exclude(cut_from=None).filter(status="queued").count() == 8
