"""Where each service keeps a post's fields, and how they become a post."""
