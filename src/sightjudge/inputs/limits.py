"""The sizes past which input is refused. docs/inputs.md lists them."""

MB = 1_000_000

MAX_IMAGE_PIXELS = 100_000_000
MAX_IMAGE_BYTES = 50 * MB
MAX_TEXT_BYTES = 1 * MB
"""Of all the text that a judge would read for one row, and of a rubric file."""
MAX_RECORD_CHARACTERS = 100 * MB
"""Of one line or record of a text file, which may hold images as base64."""
MAX_NESTING = 50
MAX_COLUMNS = 2_000
MAX_WORKBOOK_BYTES = 1_000 * MB
"""Of an xlsx file once unpacked."""
