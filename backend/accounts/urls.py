from django.urls import path

from backend.accounts.api import audit, members, projects, session, tokens

PROJECT = "projects/<int:project_id>"

urlpatterns = [
    path("setup", session.Setup.as_view()),
    path("sign-in", session.SignIn.as_view()),
    path("sign-out", session.SignOut.as_view()),
    path("me", session.Me.as_view()),
    path("me/password", session.OwnPassword.as_view()),
    path("me/tokens", tokens.TokenList.as_view()),
    path("me/tokens/<int:token_id>", tokens.TokenDetail.as_view()),
    path("audit", audit.LabAudit.as_view()),
    path("projects", projects.ProjectList.as_view()),
    path(PROJECT, projects.ProjectDetail.as_view()),
    path(f"{PROJECT}/audit", audit.ProjectAudit.as_view()),
    path(f"{PROJECT}/members", members.MemberList.as_view()),
    path(f"{PROJECT}/members/<int:user_id>", members.MemberDetail.as_view()),
    path(f"{PROJECT}/members/<int:user_id>/password", members.MemberPassword.as_view()),
]
