"""Issues from exports, folders of reports and GitHub."""
