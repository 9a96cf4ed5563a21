"""From results to metrics.csv, tables, figures and report.html."""
