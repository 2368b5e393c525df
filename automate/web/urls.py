from django.urls import path

from automate.web import health
from automate.web.api import api

urlpatterns = [
    path("healthz", health.healthz, name="health"),
    path("api/v1/", api.urls),
]
