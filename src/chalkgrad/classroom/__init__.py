"""A whole class: the gradebook, parallel marking, feedback pages and the report."""
