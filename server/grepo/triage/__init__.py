"""A whole backlog: it is read, each issue is answered, and a report groups them by suspect."""
