from django.urls import path

from backend.alignment.urls import MONTAGE
from backend.exchange.exporting import api as exporting
from backend.exchange.importing import api as importing

IMPORTS = "projects/<int:project_id>/imports"
IMPORT = f"{IMPORTS}/<int:import_id>"
EXPORTS = "projects/<int:project_id>/exports"
EXPORT = f"{EXPORTS}/<int:export_id>"

urlpatterns = [
    path(IMPORTS, importing.ImportList.as_view()),
    path(IMPORT, importing.ImportDetail.as_view()),
    path(f"{IMPORT}/files", importing.ImportFiles.as_view()),
    path(f"{IMPORT}/preview", importing.ImportPreview.as_view()),
    path(f"{IMPORT}/preview/<int:number>/drawing", importing.PreviewDrawing.as_view()),
    path(f"{IMPORT}/preview/<int:number>/picture", importing.PreviewPicture.as_view()),
    path(f"{IMPORT}/confirm", importing.ImportConfirm.as_view()),
    path(EXPORTS, exporting.ExportList.as_view()),
    path(f"{EXPORTS}/scope", exporting.ExportScope.as_view()),
    path(EXPORT, exporting.ExportDetail.as_view()),
    path(f"{EXPORT}/download", exporting.ExportDownload.as_view()),
    path(f"{EXPORT}/code-key", exporting.ExportCodeKey.as_view()),
    path(f"{MONTAGE}/export", exporting.MontageExport.as_view()),
]
