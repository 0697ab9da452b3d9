#!/usr/bin/env python
"""Django's own commands, for development. Users run `assay`."""

import os

from django.core.management import execute_from_command_line

from assay_site import home

if __name__ == "__main__":
    home.locate().mkdir(mode=0o700, parents=True, exist_ok=True)
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "assay_site.settings")
    execute_from_command_line()
