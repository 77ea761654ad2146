from django.urls import include, path

from backend.iterations.api import crossvalidation, iterations, library, recipes

_in_project = [
    path("training-choices", recipes.TrainingChoices.as_view()),
    path("iterations", iterations.IterationList.as_view()),
    path("iterations/<int:iteration_id>", iterations.IterationDetail.as_view()),
    path("cross-validations", crossvalidation.CrossValidations.as_view()),
    path("models", library.ModelList.as_view()),
    path("models/<int:model_id>/file", library.ModelFile.as_view()),
    path("models/<int:model_id>/choose", library.ModelChoose.as_view()),
]

urlpatterns = [path("projects/<int:project_id>/", include(_in_project))]
