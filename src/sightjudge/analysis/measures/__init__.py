"""The measures of agreement for each task. `analysis.agreement` puts intervals on them."""
