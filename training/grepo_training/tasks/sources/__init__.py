"""Where tasks come from: GitHub, published tables and git history."""
