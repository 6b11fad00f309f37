"""`grepo-train adapt`: the bundled model, tuned on one repository."""
