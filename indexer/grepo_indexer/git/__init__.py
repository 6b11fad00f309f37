"""Which files a repository has, and when they change."""
