"""A vision-language model judges what other models say about images."""
