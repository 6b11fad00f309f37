"""What the GitHub Action runs. `action.yml` starts it with `python -m grepo.action`."""
