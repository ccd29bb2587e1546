"""From scored posts to counts of posts and stories, and which buckets are complete."""
