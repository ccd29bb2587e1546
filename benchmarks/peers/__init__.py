"""What a competent user would write in place of eurosent. Most are run as scripts."""
