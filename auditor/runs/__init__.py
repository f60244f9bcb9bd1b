"""Running models and judges on a project, and tuning their prompts."""
