import os

from django.core.wsgi import get_wsgi_application

from builder.hosting.database_timeouts import enable_database_timeouts

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "eldfall.settings")
application = get_wsgi_application()
enable_database_timeouts()
