"""Connections and imported connectors: their pages, and the dialogs that the editor opens too."""

from django.urls import path

from automate.web.connections import dialogs, imports, options, pages, sign_in

urlpatterns = [
    path("connections/", pages.show_all, name="connections"),
    path("connections/new/", dialogs.add, name="new-connection"),
    path("connections/edit/", dialogs.edit, name="edit-connection"),
    path("connections/oauth/callback/", sign_in.come_back, name="oauth-callback"),
    path("connections/<int:pk>/", pages.show, name="connection"),
    path("connections/<int:pk>/test/", pages.test, name="test-connection"),
    path("connections/<int:pk>/sign-in/", sign_in.leave, name="sign-in-connection"),
    path("connections/<int:pk>/delete/", pages.delete, name="delete-connection"),
    path("connections/apis/new/", imports.upload, name="import-connector"),
    path("connections/apis/<int:pk>/", imports.show, name="imported-connector"),
    path("connections/apis/<int:pk>/replace/", imports.upload, name="replace-connector"),
    path("connections/apis/<int:pk>/remove/", imports.remove, name="remove-connector"),
    path("workflows/<slug:slug>/steps/<int:number>/options/", options.show, name="editor-options"),
]
