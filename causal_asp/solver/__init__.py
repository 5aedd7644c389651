"""From weighted constraints to proved graphs. This package never imports `stats`."""
