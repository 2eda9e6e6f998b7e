"""Files to cases and labels: tables, images, rubrics and the two papers' formats."""
