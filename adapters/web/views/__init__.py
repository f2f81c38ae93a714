"""The server's side of each view of the page."""

from adapters.web.views import figures, forms, memory, settings, tasks, week

VIEWS = (tasks.VIEW, forms.VIEW, week.VIEW, figures.VIEW, memory.VIEW, settings.VIEW)
READINGS = {name: read for view in VIEWS for name, read in view.readings.items()}
CONTROLS = {name: patterns for view in VIEWS for name, patterns in view.controls.items()}
