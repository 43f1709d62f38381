"""A live recommender: the HTTP API, its page, and the store of what they collect."""
