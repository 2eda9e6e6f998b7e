"""The steps of the default judge that read text: facts, rubrics, style and reference answers."""
