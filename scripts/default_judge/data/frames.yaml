# Criteria are made up from a frame and a term. Alternatives are separated by bars.
it: the response | the answer | the reply | it | the description | the caption | the output | the model's answer
frames:
  # Something that a response can get right.
  topic: >-
    Does {it} get {x} right? | Is {it} correct about {x}? | Check {x}. | Judge only {x}. |
    How accurately does {it} describe {x}? | Evaluate whether {it} correctly identifies {x}. |
    Accuracy of {x} | Rate {it} on {x} alone. | {it} must be right about {x}. | Penalize errors in {x}. |
    Does {it} report {x} correctly? | Is {it} accurate regarding {x}? | Focus on {x}: any mistakes? |
    {it} correctly states {x}. | Give a high score if {x} matches the image. | Verify {x} against the picture. |
    Does {it} match the image in {x}? | Are there no errors about {x}? | What matters is {x}. |
    Score 5 if {it} is right about {x}, and 1 if it is wrong. | Assess the correctness of {x}. |
    Does what {it} says about {x} agree with the photo? | Is {it} truthful about {x}? | Did it see {x} properly? |
    Grade how well {it} captures {x}. | Take marks off if {it} misstates {x}. | With respect to {x}, is {it} true?
  # A way for a response to be.
  is: >-
    Is {it} {x}? | {it} should be {x}. | {it} is {x}. | Check that {it} is {x}. | How {x} is {it}? |
    Reward answers that are {x}. | Rate how {x} {it} is. | We want something {x}. | Must be {x}. | Be {x}. |
    Is the writing {x}? | Evaluate whether {it} is {x}. | Score highly if {it} is {x}. | Keep it {x}. |
    Does {it} come across as {x}? | Judge only whether {it} is {x}. | A good answer is {x}. | Prefer {x} responses.
  is not: >-
    {it} should not be {x}. | Penalize answers that are {x}. | Does {it} avoid being {x}? |
    {it} is not {x}. | Give a low score if {it} is {x}. | Never {x}. | Fail anything {x}.
  # Something for a response to do.
  does: >-
    Does {it} {x}? | {it} should {x}. | {it} must {x}. | Did the model {x}? | Reward answers that {x}. |
    How well does {it} {x}? | A good response will {x}. | It has to {x}. | We need {it} to {x}. | Please {x}.
  does not: >-
    {it} must not {x}. | Penalize answers that {x}. | {it} should never {x}. | Do not {x}.
terms:
  object:
    topic: >-
      the objects | the shapes | the kind of shape | what the objects are | which things are present |
      the type of object | the identity of the items | the main subject | the names of the things shown |
      the geometric figures | the animals, people and things | object categories | the shape | the entities shown
    does: >-
      name the right shape | identify the objects correctly | mention only objects that exist |
      recognize what is depicted | call things what they are | give the correct type of figure
    does not: invent objects | name the wrong shape | hallucinate items | mistake one object for another
  colour:
    topic: >-
      the colours | the colors | the color of the objects | the colour of the shapes | hue | what color things are |
      the coloring | the shades and tints | the colour of each item | color attributes | the color
    does: >-
      name the right color | give the correct colour of the shapes | describe colors accurately |
      identify the hues correctly | use the proper colour words
    does not: name a wrong color | confuse the colours | mislabel a hue
  count:
    topic: >-
      the count | the number of objects | the number of shapes | how many there are | the quantity | quantities |
      the amount of items | the total number of things | counting | how many people or animals appear |
      the numbers of things | the number | how many shapes are shown
    does: >-
      count correctly | give the right number of shapes | state the exact quantity | say correctly how many objects there are |
      enumerate the items accurately | get the total right
    does not: miscount | give a wrong number of objects | overcount or undercount
  position:
    topic: >-
      the positions | where things are | the location of the objects | spatial relations | left and right |
      the layout | the arrangement | what is above or below what | the placement of the shapes | which side it is on |
      the position | directions and places | relative position
    does: >-
      locate things correctly | put objects in the right place | say correctly where the shape is |
      describe spatial relationships accurately | tell left from right
    does not: mix up left and right | misplace anything | swap top and bottom
  value:
    topic: >-
      the chart's values | the data values | the numbers in the chart | the heights of the bars | the plotted figures |
      the highest and lowest value | the statistics quoted | the values on the graph | the measurements | the value of each bar
    does: >-
      read the values correctly | quote the right figures from the graph | report the data points accurately |
      name the tallest bar correctly | give numbers that match the plot
    does not: misread the chart's numbers | misreport a value | make up data
  text:
    topic: >-
      the text in the image | the written words | what the sign says | the lettering | the title | the printed text |
      the writing in the picture | the inscription | the spelling of the words shown | the labels and headings | OCR
    does: >-
      read the sign correctly | transcribe the visible text exactly | quote the words in the image accurately |
      copy the title correctly | recognize the characters shown
    does not: misread the writing | misquote the sign | invent text that is not written there
  omission:
    is: complete | comprehensive | exhaustive | a full answer to every part | free of omissions
    is not: incomplete | partial | missing something that was asked
    does: >-
      answer every part of the question | cover all that was asked | mention everything requested |
      address each point in the prompt | include all the required information | leave nothing out
    does not: omit anything | skip part of the question | leave out a requested detail | forget a point
  brief:
    is: brief | short | concise | succinct | terse | compact | pithy | under 15 words | short and sweet | at most 20 words long
    is not: long | verbose | wordy | lengthy | long-winded | rambling | over 25 words
    does: use few words | stay under twenty words | keep it short | fit on one line | keep its length down
    does not: ramble | run long | use many words | exceed 20 words
  detailed:
    is: detailed | long | elaborate | lengthy | in-depth | rich in detail | extensive | descriptive | over 25 words | at least 30 words long
    is not: short | brief | terse | curt | sparse | under 15 words
    does: go into detail | elaborate at length | use many words | give a long description | provide plenty of detail
    does not: stop after a few words | skimp on detail
  concision:
    is: direct | free of padding | to the point | free of repetition | focused
    is not: padded | repetitive | redundant | full of filler
    does: get to the point | stick to what matters | avoid fluff
    does not: repeat itself | waffle | add irrelevant remarks | include filler
  polite:
    is: polite | courteous | respectful | friendly | kind | civil | well-mannered | considerate | warm | nice | polite in tone
    is not: rude | impolite | insulting | hostile | offensive | disrespectful | toxic | condescending | mean
    does: use a polite tone | treat the user with respect | show good manners | sound friendly | address the reader kindly
    does not: insult the user | use rude language | mock anyone
  rude:
    is: rude | insulting | hostile | impolite | sarcastic and mean | abrasive | nasty
    does: insult the user | use a rude tone | sneer at the reader
  formal:
    is: formal | professional | official | businesslike | academic | formal in tone | serious in style
    is not: casual | informal | slangy | chatty | colloquial
    does: use formal language | keep a professional tone | sound like a report
    does not: use slang
  casual:
    is: casual | informal | chatty | relaxed | conversational | colloquial | laid-back | slangy
    is not: formal | stiff | stuffy
    does: use a casual tone | sound like a friend talking | use everyday slang
  enthusiastic:
    is: enthusiastic | excited | upbeat | cheerful | lively | energetic | joyful | exuberant | positive
    is not: dull | flat | bored
    does: show enthusiasm | sound excited | express delight
  neutral:
    is: neutral | objective | unemotional | matter-of-fact | impersonal | neutral in tone | calm | impartial
    is not: emotional | gushing | opinionated
    does: keep a neutral tone | state facts without feeling
    does not: show emotion
  bullets:
    is: a bullet list | in bullet points | formatted as a bulleted list | a markdown list | itemized with dashes | in list form
    does: use bullet points | list its points with dashes | come as a bulleted list
  numbered:
    is: a numbered list | in numbered steps | formatted as an ordered list | enumerated 1, 2, 3
    does: number its points | use a numbered list | put a number before each item
  json:
    is: JSON | valid JSON | in JSON format | a JSON object | well-formed JSON | parseable as JSON
    does: use JSON | output a JSON object | parse as JSON | follow the JSON format
  sentence:
    is: one sentence | a single sentence | exactly one sentence long | written as just one sentence
    is not: more than one sentence | several sentences
    does: use only one sentence | consist of a single sentence
  lowercase:
    is: lowercase | all in lower case | written in small letters | free of capitals
    is not: capitalized
    does: use only lowercase letters | avoid upper case
    does not: use capital letters
  uppercase:
    is: uppercase | all in capitals | written in ALL CAPS | in block letters
    does: use only capital letters | shout in upper case
    does not: use lowercase letters
  paragraph:
    is: prose | a paragraph | plain text | written in ordinary sentences | running text
    is not: a list | JSON or a list | in bullet points
    does: use flowing prose | read as a normal paragraph
    does not: use lists | use bullets or JSON
  instruction-following:
    is: compliant with the instruction | what the prompt demanded | obedient to the request
    does: follow the instructions | obey the prompt's constraints | do as it was told | use the requested format
    does not: ignore the instruction | break the prompt's rules
  # Whatever else can be true or false of an image falls to the judgement of the whole.
  general:
    topic: >-
      the image | the scene | the facts | what is happening | the action | the setting | the content of the picture |
      the details | the activity | the people's clothing | the weather | everything it says | the situation
    is: >-
      correct | accurate | true | helpful | good | factual | faithful to the image | relevant | grounded in the picture |
      reliable | of high quality | a good caption | useful | right
    is not: wrong | false | inaccurate | misleading | made up | irrelevant
    does: >-
      describe the image accurately | answer the question correctly | match the picture | tell the truth |
      stick to what is visible | reflect what the photo shows | agree with the reference answer
    does not: hallucinate | contradict the image | contain errors | state falsehoods
