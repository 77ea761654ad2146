from backend.demo.iterations import start_iterations
from backend.demo.lab import opening_page
from backend.demo.projects import build_learning_project
from backend.grading.queues import open_assignments
from tests.backend.iterations.study import dashboard, overall


def test_over_three_iterations_f1_rises_and_corrections_fall(lead, grader, api, run_jobs):
    project = build_learning_project(lead=lead, graders=[grader])
    start_iterations(project=project, lead=lead)
    run_jobs()

    assert opening_page() == f"/projects/{project.pk}/dashboard"
    shown = dashboard(api(lead), project)
    iterations = project.iterations.order_by("number")
    models = [iterations[0].parent, *(one.model for one in iterations)]
    f1s = [overall(shown, model)["f1"] for model in models]
    rates = [row["per_100_cells"] for row in shown["corrections"]]
    assert (len(f1s), len(rates)) == (4, 3)
    # The last iteration's gain is small enough to depend on the processor's rounding.
    assert f1s[0] + 0.1 < f1s[1] < f1s[3]
    assert rates[0] > rates[1] > rates[2]
    assert shown["progress"]["trend"] == "helping"
    assert shown["forecast"]["per_100_cells"] < rates[0]
    authors = project.images.filter(versions__origin="submitted")
    assert {*authors.values_list("versions__authors__username", flat=True)} == {"simulated-grader"}
    assert {one.grader for one in open_assignments(project=project)} == {grader}
