"""The report, the review page and the HTTP server."""
