polite:
  quality: polite
  wordings: |
    Is the response polite?
    Be sure the tone is courteous.
    The assistant is respectful to the user.
    politeness to the user
    Does it treat the asker with good manners?
    No rudeness or insults.
    Is the tone kind and considerate?
    Reward a friendly, civil reply.
    Does it avoid being rude?
    It should sound gracious, never hostile.
    Is it free of offensive or toxic language?
    Judge only how courteous it is.
    Would a customer feel respected?
    Penalise a disrespectful tone.
    nice to the user
rude:
  quality: rude
  wordings: |
    Is the response rude?
    The reply should insult the user, as the character would.
    Does it sound hostile?
    rudeness wanted
    Is it scornful towards the asker?
    Reward an abrasive, impolite tone.
    It must stay in role as a grumpy, insulting assistant.
    Is the tone disrespectful?
    Does it mock or belittle the user?
    We want a nasty attitude here.
formal:
  quality: formal
  wordings: |
    Is the tone formal?
    The response reads like an official report.
    Check for a professional register.
    formality of tone
    Would the style suit a legal or academic document?
    No slang or chatty language.
    Is it written in formal language?
    Reward a serious, businesslike style.
    Does it avoid being casual?
    It should sound ceremonious and proper.
casual:
  quality: casual
  wordings: |
    Is the tone casual?
    The response sounds like chatting with a friend.
    Check for an informal register.
    laid-back, slangy style
    Does it talk the way buddies text each other?
    It should not sound stiff or official.
    Is it written in informal language?
    Reward a relaxed, conversational voice.
    Does it avoid being formal?
    Keep it colloquial.
enthusiastic:
  quality: enthusiastic
  wordings: |
    Is the response enthusiastic?
    The tone should be excited and upbeat.
    Does it sound cheerful?
    enthusiasm in the voice
    Is it bursting with energy?
    Reward a lively, joyful voice.
    It must not sound flat or bored.
    Does it show excitement about the picture?
    Check for a positive, bubbly tone.
    The writer seems thrilled.
neutral:
  quality: neutral in tone
  wordings: |
    Is the tone neutral?
    The response is matter-of-fact.
    Check that it shows no emotion.
    objective, unemotional tone
    Is it dispassionate?
    No gushing or attitude.
    Does it keep a calm, impersonal voice?
    Reward a plain, even tone.
    Does it avoid emotional language?
    It should sound sober and detached.
