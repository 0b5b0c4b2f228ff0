from django.urls import path

from builder.guards.ratelimit import LOG_INS, RESETS, SIGN_UPS, apply_rate_limit
from builder.my_account import views

app_name = "my_account"
urlpatterns = [
    path("account", views.show_account, name="home"),
    path(
        "account/login", apply_rate_limit(LOG_INS, views.AccountLoginView.as_view()), name="login"
    ),
    path("account/signup", apply_rate_limit(SIGN_UPS, views.SignUpView.as_view()), name="signup"),
    path(
        "account/first-staff/<slug:token>",
        apply_rate_limit(SIGN_UPS, views.sign_up_first_staff),
        name="first_staff",
    ),
    path("account/adopt", views.adopt_guest_data, name="adopt"),
    path("account/logout", views.log_out, name="logout"),
    path("account/password", views.change_password, name="password"),
    path("account/email", views.change_email, name="email"),
    path("account/export", views.export_account, name="export"),
    path("account/delete", views.delete_account, name="delete"),
    path("account/reset", apply_rate_limit(RESETS, views.send_password_reset), name="reset"),
    path(
        "account/reset/<uidb64>/<token>",
        apply_rate_limit(RESETS, views.ChooseNewPasswordView.as_view()),
        name="choose",
    ),
]
