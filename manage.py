#!/usr/bin/env python
"""Django's management commands, on the same data folder as `rackcast serve`."""

from django.core.management import execute_from_command_line

from dashboard import installation

if __name__ == "__main__":
    installation.prepare()
    execute_from_command_line()
