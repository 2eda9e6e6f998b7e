"""Request to reply: the chat API, its providers, the embedded model and the cache."""
