# Users' own words for the built-in rubrics.
rubrics:
  general: |
    Is the response correct?
    Is this a good answer?
    Rate the overall quality of the response.
    Is the answer helpful and right?
    overall quality
    How well does it answer the question?
    Would the user be satisfied with this reply?
    The answer should be correct and relevant.
    Is it a useful response to the request?
    answer correctness
    Does it give the right answer?
    Is the response relevant to the picture and the question?
  faithfulness: |
    Is the description accurate?
    Does the text match the picture?
    The response describes what is really there.
    Rate how truthful it is about the image.
    No hallucinations.
    factual accuracy
    Is everything in it visible in the image?
    Penalise anything that is made up.
    Is it faithful to the image?
    Are all of its statements true?
    Is the response grounded in what is shown?
    Is it free of factual errors?
  caption: |
    Is this a good caption?
    Does the caption fit the photo?
    Would it work as alt text for this image?
    How well does it describe the scene?
    caption quality
    Does it capture what the picture is about?
  chart: |
    Is the summary of the chart correct?
    Does it interpret the graph properly?
    Is it consistent with the plot?
  concision: |
    Is it free of filler?
    No padding or waffle.
    Does it avoid repeating itself?
    Does it get straight to the point?
    Penalise redundant or irrelevant remarks.
    Does every sentence add something?
  instruction-following: |
    Does it follow the instruction?
    Did the model do as it was told?
    instruction following
    It must obey the constraints in the prompt.
    Is it in the format that was requested?
  reasoning: |
    Is the reasoning sound?
    Are the steps and the result correct?
    Is the arithmetic right?
# A word of a true caption is made false by another from its line.
swaps:
  colour:
    - red blue green yellow orange purple pink black white brown
  count:
    - two four five six
    - three six seven
  object:
    - dog cat horse cow bird goat
    - dogs cats horses cows birds goats
    - ball hat bottle book umbrella guitar
    - bike boat truck train
    - beach kitchen forest street library
    - water snow grass sand
    - boy girl monkey robot bear
    - man woman baby penguin statue
