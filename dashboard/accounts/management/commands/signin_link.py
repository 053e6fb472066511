"""For `manage.py runserver`, which prints no link of its own."""

from typing import Any

from django.core.management.base import BaseCommand

from dashboard.accounts import signin


class Command(BaseCommand):
    help = "Print the owner's sign-in link: a path, unless RACKCAST_PUBLIC_URL is set."

    def handle(self, *args: Any, **options: Any) -> None:
        self.stdout.write(signin.link(signin.owner()))
