"""The site as a WSGI application, for a server other than `assay serve`."""

import os

from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "assay_site.settings")
application = get_wsgi_application()
