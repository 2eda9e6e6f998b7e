"""The report, the review page and the judging server."""
