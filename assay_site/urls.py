from django.urls import include, path

from assay_site.views import account, health, people, sign_in

site = [
    path("healthz", health.healthz, name="healthz"),
    path("sign-in/", sign_in.with_password, name="sign-in"),
    path("sign-in/<str:secret>/", sign_in.with_link, name="sign-in-link"),
    path("sign-out/", sign_in.sign_out, name="sign-out"),
    path("account/", account.account, name="account"),
    path("team/people/", people.people, name="people"),
    path("team/people/<int:user_id>/", people.person, name="person"),
    path("team/people/<int:user_id>/link/", people.new_link, name="person-link"),
    path("team/tokens/", people.tokens, name="tokens"),
    path("team/tokens/<int:token_id>/revoke/", people.revoke_token, name="token-revoke"),
    path("team/log/", people.audit_log, name="log"),
]

urlpatterns = [
    path("", include((site, "site"))),
    path("", include("packs.urls")),
    path("", include("rounds.urls")),
    path("", include("rating.urls")),
    path("", include("calibration.urls")),
    path("", include("portal.urls")),
]
