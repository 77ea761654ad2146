from django.urls import path

from backend.accounts.api import session, tokens

urlpatterns = [
    path("setup", session.Setup.as_view()),
    path("sign-in", session.SignIn.as_view()),
    path("sign-out", session.SignOut.as_view()),
    path("me", session.Me.as_view()),
    path("me/password", session.OwnPassword.as_view()),
    path("me/tokens", tokens.TokenList.as_view()),
    path("me/tokens/<int:token_id>", tokens.TokenDetail.as_view()),
]
