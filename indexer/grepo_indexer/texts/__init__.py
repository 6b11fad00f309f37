"""The text files that no language parses: templates, SQL, configuration, translations, docs."""
