"""What the platform has seen of users, in the arrays that every model reads."""
