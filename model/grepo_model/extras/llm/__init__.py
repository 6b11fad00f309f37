"""The user's LLM as rewriter and reranker. Nothing here is imported without one."""
