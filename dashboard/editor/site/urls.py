from django.urls import path

from dashboard.editor.site import views

urlpatterns = [path("show", views.show), path("arrange", views.arrange), path("edit", views.edit)]
