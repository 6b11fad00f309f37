"""What languages share that are read by queries alone. `docs/adding-a-language.md` is the guide."""
